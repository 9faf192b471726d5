---
- name: Deploy
  ansible.builtin.import_role:
    name: dcos2k8s.migration.deploy
    tasks_from: step
    rolespec_validate: false

- name: Choose the next step
  ansible.builtin.import_tasks: next.yml
