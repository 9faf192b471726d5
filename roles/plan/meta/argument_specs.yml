---
argument_specs:
  main:
    short_description: Plan the migration and write the output folder
    description:
      - Plans from the live clusters or from a snapshot, and changes neither cluster. It publishes C(dcos2k8s_summary)
        and C(dcos2k8s_fingerprint) as job artifacts.
      - It takes the options of M(dcos2k8s.migration.migration_plan) as C(dcos2k8s_) variables.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options: {}
