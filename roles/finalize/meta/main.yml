---
galaxy_info:
  author: The dcos2k8s.migration maintainers
  description: Remove what was kept for a rollback
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
