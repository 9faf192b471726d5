---
galaxy_info:
  author: The dcos2k8s.migration maintainers
  description: Put plan.json and report.html in a place that lasts
  license: GPL-3.0-or-later
  min_ansible_version: "2.16"
dependencies: []
