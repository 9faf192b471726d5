---
# Run it from your own machine, with the collection awx.awx, CONTROLLER_HOST and CONTROLLER_OAUTH_TOKEN.
- name: Set up the migration in AWX or automation controller
  hosts: localhost
  gather_facts: false
  vars:
    tower_organization: Default
    tower_credentials: [DC/OS, Kubernetes, Agents over SSH]
    tower_name: DC/OS migration
  tasks:
    - name: Create the credential type on the first run, and the rest once there is a repository
      ansible.builtin.include_tasks: "tasks/{{ 'jobs' if tower_repository is defined else 'credential-type' }}.yml"
