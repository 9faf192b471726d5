---
- name: Turn DC/OS definitions into Kubernetes manifests
  hosts: localhost:all
  gather_facts: false
  roles:
    - dcos2k8s.migration.translate
