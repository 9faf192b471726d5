---
- name: Stop the agent, mend DNS and switch DC/OS off
  dcos2k8s.migration.retire_host:
    node: "{{ dcos2k8s_node }}"
  become: true
