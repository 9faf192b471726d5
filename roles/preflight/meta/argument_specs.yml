---
argument_specs:
  main:
    short_description: Check the hosts and the target before a migration
    description:
      - Changes nothing, prints one table of problems and remedies, and fails if there is a problem.
      - Include it on every host of the play. It takes the options of M(dcos2k8s.migration.preflight_report).
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options:
      dcos2k8s_preflight_hosts:
        description: The inventory hosts to check. By default those of the group C(dcos_agents) that are still agents.
        type: list
        elements: str
