---
- name: Check both clusters and every host
  import_playbook: dcos2k8s.migration.preflight
