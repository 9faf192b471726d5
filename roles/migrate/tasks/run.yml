---
- name: Check the hosts
  ansible.builtin.import_role:
    name: dcos2k8s.migration.preflight
    rolespec_validate: false
  vars:
    dcos2k8s_preflight_hosts: "{{ __migrate_start.hosts }}"

- name: Choose the first step
  ansible.builtin.import_tasks: next.yml

- name: Start the rounds
  ansible.builtin.include_tasks: "{{ 'rounds.yml' if __migrate_step.left | default(false) else 'none.yml' }}"
