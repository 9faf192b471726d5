---
galaxy_info:
  author: The dcos2k8s.migration maintainers
  description: Carry moved apps' new DC/OS definitions to Kubernetes
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
