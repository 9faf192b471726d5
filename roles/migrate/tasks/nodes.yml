---
- name: Cordon
  ansible.builtin.import_role:
    name: dcos2k8s.migration.cordon
    tasks_from: step
    rolespec_validate: false

- name: Drain
  ansible.builtin.import_role:
    name: dcos2k8s.migration.drain
    tasks_from: step
    rolespec_validate: false

- name: Convert the emptied hosts, all at once
  ansible.builtin.include_tasks: "{{ 'host.yml' if inventory_hostname | default('') in __drain_result.hosts | default([]) else 'none.yml' }}"

- name: Wait until the nodes are Ready
  dcos2k8s.migration.await_nodes:
  run_once: true  # noqa: run-once[task]

- name: Choose the next step
  ansible.builtin.import_tasks: next.yml
