---
- name: Set the priority classes of Karmada's control plane
  hosts: localhost:all
  gather_facts: false
  roles:
    - dcos2k8s.migration.karmada
