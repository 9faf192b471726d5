---
argument_specs:
  main:
    short_description: Stop DC/OS on an emptied agent
    description:
      - Checks once more that the agent is empty, then stops DC/OS and keeps its files. It needs no Kubernetes
        cluster.
      - The built-in step is M(dcos2k8s.migration.retire_host), and takes its options as C(dcos2k8s_) variables.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options:
      dcos2k8s_node:
        description: The machine, with at least C(name) and C(address). By default the agent that the host is.
        type: dict
      dcos2k8s_retire_tasks:
        description: A task file to run in place of the built-in step. It gets C(dcos2k8s_node).
        type: str
