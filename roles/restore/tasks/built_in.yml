---
- name: Switch DC/OS on and wait for the agent
  dcos2k8s.migration.restore_host:
    node: "{{ dcos2k8s_node }}"
  become: true
