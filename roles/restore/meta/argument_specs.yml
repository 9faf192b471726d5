---
argument_specs:
  main:
    short_description: Start DC/OS on a retired host again
    description:
      - Starts the agent from the files that the host kept.
      - The built-in step is M(dcos2k8s.migration.restore_host), and takes its options as C(dcos2k8s_) variables.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options:
      dcos2k8s_node:
        description: The machine, with at least C(name) and C(address). By default the agent that the host is.
        type: dict
      dcos2k8s_restore_tasks:
        description: A task file to run in place of the built-in step. It gets C(dcos2k8s_node).
        type: str
