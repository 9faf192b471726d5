---
- name: Check the plan against live facts
  dcos2k8s.migration.next_step:
  run_once: true  # noqa: run-once[task]
  register: __migrate_step
