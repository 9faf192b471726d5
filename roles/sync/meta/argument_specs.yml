---
argument_specs:
  main:
    short_description: Carry moved apps' new DC/OS definitions to Kubernetes
    description:
      - Call it from a pipeline that still deploys to Marathon.
      - It takes the options of M(dcos2k8s.migration.sync_apps) as C(dcos2k8s_) variables.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options: {}
