---
- name: Make the round
  ansible.builtin.include_tasks: "{{ 'hosts.yml' if __rollback_work.hosts | default(false) else 'none.yml' }}"
