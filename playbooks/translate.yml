---
- name: Turn DC/OS definitions into Kubernetes manifests
  hosts: localhost:all
  gather_facts: false
  tasks:
    - name: Run the role
      ansible.builtin.import_role:
        name: dcos2k8s.migration.translate
        rolespec_validate: false  # its module checks the options once, not once for each host
