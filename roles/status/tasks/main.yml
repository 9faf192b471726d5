---
- name: Look at both clusters
  dcos2k8s.migration.migration_status:
  run_once: true  # noqa: run-once[task]
