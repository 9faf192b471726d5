---
- name: Save both clusters
  dcos2k8s.migration.snapshot:
  run_once: true  # noqa: run-once[task]
