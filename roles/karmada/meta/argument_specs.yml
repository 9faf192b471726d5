---
argument_specs:
  main:
    short_description: Set the priority classes of Karmada's control plane
    description:
      - Works on an installation by the operator, Helm or C(karmadactl), and touches nothing outside its control plane.
      - It takes every option of M(dcos2k8s.migration.karmada), as a C(dcos2k8s_) variable.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options:
      dcos2k8s_karmada_components:
        description:
          - A mapping with C(priorityClassName), by the component's key in the Karmada resource.
          - Components that it leaves out get C(system-node-critical).
        type: raw
