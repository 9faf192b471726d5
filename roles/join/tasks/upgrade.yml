---
- name: Upgrade the host
  ansible.builtin.include_tasks: "{{ lookup('dcos2k8s.migration.step_file', 'upgrade') }}"

- name: Join the upgraded host
  ansible.builtin.include_tasks: "{{ lookup('dcos2k8s.migration.step_file', 'join') }}"
