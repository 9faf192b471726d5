---
- name: Turn the host back
  vars:
    dcos2k8s_node: "{{ __rollback_work.nodes[inventory_hostname] }}"
  block:
    - name: Unjoin
      ansible.builtin.import_role:
        name: dcos2k8s.migration.unjoin
        rolespec_validate: false

    - name: Restore
      ansible.builtin.import_role:
        name: dcos2k8s.migration.restore
        rolespec_validate: false
