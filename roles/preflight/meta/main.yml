---
galaxy_info:
  author: The dcos2k8s.migration maintainers
  description: Check the hosts and the target before a migration
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
