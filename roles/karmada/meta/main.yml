---
galaxy_info:
  author: The dcos2k8s.migration maintainers
  description: Set the priority classes of Karmada's control plane
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
