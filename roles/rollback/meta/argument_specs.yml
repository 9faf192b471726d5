---
argument_specs:
  main:
    short_description: Take apps and nodes back to DC/OS
    description:
      - Starts before it stops, and keeps room for every app on the way. Say what goes back with
        C(dcos2k8s_rollback_apps), C(dcos2k8s_rollback_nodes) or C(dcos2k8s_rollback_all).
      - It takes the options of M(dcos2k8s.migration.roll_back) as C(dcos2k8s_) variables.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options: {}
