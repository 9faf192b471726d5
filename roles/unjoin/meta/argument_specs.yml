---
argument_specs:
  main:
    short_description: Take an emptied node out of Kubernetes
    description:
      - Resets the kubelet and deletes the Node.
      - The built-in step is M(dcos2k8s.migration.unjoin_host), and takes its options as C(dcos2k8s_) variables.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options:
      dcos2k8s_node:
        description: The machine, with at least C(name) and C(address). By default the agent that the host is.
        type: dict
      dcos2k8s_unjoin_tasks:
        description: A task file to run in place of the built-in step. It gets C(dcos2k8s_node).
        type: str
