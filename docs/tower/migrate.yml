---
- name: Migrate
  import_playbook: dcos2k8s.migration.migrate
