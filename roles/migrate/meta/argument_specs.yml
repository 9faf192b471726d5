---
argument_specs:
  main:
    short_description: Run the rounds of a migration
    description:
      - Alternates nodePlans and appPlans until the plan is done, and publishes C(dcos2k8s_progress) as a job
        artifact. Running it again carries on from wherever it stopped.
      - The play must hold every agent that the plan converts, and use the linear strategy with no C(serial).
      - It takes the options of M(dcos2k8s.migration.begin_migration) as C(dcos2k8s_) variables.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options: {}
