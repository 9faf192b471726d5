---
argument_specs:
  main:
    short_description: Turn Marathon and Metronome definitions into Kubernetes manifests
    description:
      - Reads JSON files on the control host and writes manifests there. It contacts no cluster.
      - It takes every option of M(dcos2k8s.migration.translate) as a C(dcos2k8s_) variable.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options:
      dcos2k8s_definitions:
        description: A file or folder of Marathon and Metronome JSON.
        type: path
      dcos2k8s_output:
        description: The output folder. The default is C(./dcos2k8s-output).
        type: path
