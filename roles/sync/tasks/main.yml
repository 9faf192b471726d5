---
- name: Carry new definitions over
  dcos2k8s.migration.sync_apps:
  run_once: true  # noqa: run-once[task]
