---
- name: Create the DC/OS credential type
  vars:
    # Read as a file, so that the injectors' templates are left for Tower to fill in.
    tower_type: "{{ lookup('ansible.builtin.file', playbook_dir ~ '/credential-type.yml') | from_yaml }}"
  awx.awx.credential_type:
    name: "{{ tower_type.name }}"
    description: "{{ tower_type.description }}"
    kind: cloud
    inputs: "{{ tower_type.inputs }}"
    injectors: "{{ tower_type.injectors }}"
