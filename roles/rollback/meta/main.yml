---
galaxy_info:
  author: The dcos2k8s.migration maintainers
  description: Take apps and nodes back to DC/OS
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
