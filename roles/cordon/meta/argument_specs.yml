---
argument_specs:
  main:
    short_description: Close DC/OS agents to new tasks
    description:
      - Their tasks keep running.
      - It takes the options of M(dcos2k8s.migration.cordon_agents) as C(dcos2k8s_) variables.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options:
      dcos2k8s_cordon_agents:
        description: The agents to cordon, by hostname, address or inventory name.
        type: list
        elements: str
        required: true
  step:
    short_description: Cordon the agents of the step under way
    description: For the migrate role, which has recorded that step in the target.
    options: {}
