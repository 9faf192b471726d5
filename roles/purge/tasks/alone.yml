---
- name: Describe the host as a node
  dcos2k8s.migration.describe_nodes:
    agents: ["{{ inventory_hostname }}"]
  register: __purge_described

- name: Go on with that description
  ansible.builtin.include_tasks: main.yml
  vars:
    dcos2k8s_node: "{{ __purge_described.nodes.values() | first }}"
