---
- name: Convert the host
  vars:
    dcos2k8s_node: "{{ __drain_result.nodes[inventory_hostname] }}"
  block:
    - name: Retire
      ansible.builtin.import_role:
        name: dcos2k8s.migration.retire
        rolespec_validate: false

    - name: Join
      ansible.builtin.import_role:
        name: dcos2k8s.migration.join
        rolespec_validate: false
