---
- name: Carry new definitions to Kubernetes
  hosts: localhost:all
  gather_facts: false
  tasks:
    - name: Run the role
      ansible.builtin.import_role:
        name: dcos2k8s.migration.sync
        rolespec_validate: false  # its modules check the options once, not once for each host
