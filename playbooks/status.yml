---
- name: Say where the migration stands
  hosts: localhost:all
  gather_facts: false
  tasks:
    - name: Run the role
      ansible.builtin.import_role:
        name: dcos2k8s.migration.status
        rolespec_validate: false  # its modules check the options once, not once for each host
