---
- name: Say where the migration stands
  import_playbook: dcos2k8s.migration.status
