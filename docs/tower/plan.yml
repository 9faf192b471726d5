---
- name: Plan the migration
  import_playbook: dcos2k8s.migration.plan
