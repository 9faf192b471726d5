---
- name: Set the priority classes of Karmada's components
  dcos2k8s.migration.karmada:
  run_once: true  # noqa: run-once[task]
