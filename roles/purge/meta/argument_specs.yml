---
argument_specs:
  main:
    short_description: Remove the DC/OS software from a retired host
    description:
      - This ends the host's way back, and deletes no volume. With C(dcos2k8s_retire_tasks) set it does nothing.
      - The built-in step is M(dcos2k8s.migration.purge_host), and takes its options as C(dcos2k8s_) variables.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options:
      dcos2k8s_node:
        description: The machine, with at least C(name) and C(address). By default the agent that the host is.
        type: dict
