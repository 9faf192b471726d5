---
- name: Reset the kubelet and delete the Node
  dcos2k8s.migration.unjoin_host:
    node: "{{ dcos2k8s_node }}"
  become: true
