---
- name: Describe the host as a node
  dcos2k8s.migration.describe_nodes:
    agents: ["{{ inventory_hostname }}"]
  register: __retire_described

- name: Check once more that the agent is empty
  dcos2k8s.migration.verify_empty:
    agents: ["{{ inventory_hostname }}"]

- name: Go on with that description
  ansible.builtin.include_tasks: main.yml
  vars:
    dcos2k8s_node: "{{ __retire_described.nodes.values() | first }}"
