---
argument_specs:
  main:
    short_description: Empty DC/OS agents without downtime
    description:
      - Each task's replacement is healthy before the task stops. It needs no Kubernetes cluster.
      - It takes the options of M(dcos2k8s.migration.drain_agents) as C(dcos2k8s_) variables.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options:
      dcos2k8s_drain_agents:
        description: The agents to empty, by hostname, address or inventory name.
        type: list
        elements: str
        required: true
  step:
    short_description: Empty the agents of the step under way
    description: For the migrate role, which has recorded that step in the target.
    options: {}
