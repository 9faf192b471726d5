---
- name: Go back to DC/OS
  import_playbook: dcos2k8s.migration.rollback
