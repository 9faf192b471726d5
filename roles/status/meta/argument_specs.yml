---
argument_specs:
  main:
    short_description: Say where a migration stands
    description:
      - Changes nothing.
      - It takes the options of M(dcos2k8s.migration.migration_status) as C(dcos2k8s_) variables.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options: {}
