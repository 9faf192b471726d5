---
argument_specs:
  main:
    short_description: Save both clusters to a snapshot folder
    description:
      - Saves the raw answers of DC/OS and Kubernetes on the control host, and changes neither cluster.
      - It takes the connection options of M(dcos2k8s.migration.snapshot), as C(dcos2k8s_) variables or from the environment.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options:
      dcos2k8s_snapshot:
        description: The folder to write. It gets mode C(0700), because app definitions hold passwords.
        type: path
