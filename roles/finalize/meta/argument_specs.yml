---
argument_specs:
  main:
    short_description: Remove what was kept for a rollback
    description:
      - Deletes the suspended definitions, the hosts' DC/OS software and the migration's records, but no volume. It
        cannot be undone, and needs C(dcos2k8s_finalize_confirm).
      - It takes the options of M(dcos2k8s.migration.begin_finalize) as C(dcos2k8s_) variables.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options: {}
