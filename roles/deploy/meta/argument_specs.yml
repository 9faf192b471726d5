---
argument_specs:
  main:
    short_description: Move apps to Kubernetes without downtime
    description:
      - Each app's pods are ready before its tasks stop. The manifests come from this role's templates.
      - It takes the options of M(dcos2k8s.migration.deploy_apps) as C(dcos2k8s_) variables.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options:
      dcos2k8s_deploy_apps:
        description: The ids of the apps, pods and jobs to move.
        type: list
        elements: str
        required: true
  step:
    short_description: Move the apps of the step under way
    description: For the migrate role, which has recorded that step in the target.
    options: {}
