---
- name: Translate the definitions
  dcos2k8s.migration.translate:
  run_once: true  # noqa: run-once[task]
