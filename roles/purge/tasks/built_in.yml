---
- name: Remove the software and keep every volume
  dcos2k8s.migration.purge_host:
    node: "{{ dcos2k8s_node }}"
  become: true
