---
argument_specs:
  main:
    short_description: Join a retired host to Kubernetes
    description:
      - Runs the upgrade hook, if there is one, then joins the host.
      - The built-in step is M(dcos2k8s.migration.join_host), and takes its options as C(dcos2k8s_) variables.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options:
      dcos2k8s_node:
        description: The machine, with at least C(name) and C(address). By default the agent that the host is.
        type: dict
      dcos2k8s_upgrade_tasks:
        description: A task file to run first, such as an OS upgrade, unless the Node exists already.
        type: str
      dcos2k8s_join_tasks:
        description: A task file to run in place of the built-in step. It gets C(dcos2k8s_node).
        type: str
