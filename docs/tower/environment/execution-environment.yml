---
# Build the collection into this folder first: docs/tower.md has the commands.
version: 3

images:
  base_image:
    name: quay.io/centos/centos:stream9

dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    # The last release that manages hosts with Python 2.7, as CentOS 7 has.
    package_pip: ansible-core~=2.16.0
  ansible_runner:
    package_pip: ansible-runner
  galaxy:
    # Its Python packages come with it, from its own meta/execution-environment.yml.
    collections:
      - name: collection/dcos2k8s-migration.tar.gz
        type: file
  system:
    - openssh-clients
    - sshpass

additional_build_files:
  - src: dcos2k8s-migration.tar.gz
    dest: collection
