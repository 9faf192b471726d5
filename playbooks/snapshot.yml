---
- name: Take a snapshot of both clusters
  hosts: localhost:all
  gather_facts: false
  roles:
    - dcos2k8s.migration.snapshot
