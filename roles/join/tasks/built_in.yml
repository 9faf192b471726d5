---
- name: Install, join with kubeadm and run a test pod
  dcos2k8s.migration.join_host:
    node: "{{ dcos2k8s_node }}"
  become: true
