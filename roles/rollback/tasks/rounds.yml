---
- name: Run a round for each set of hosts
  ansible.builtin.include_tasks: round.yml
  loop: "{{ range(__rollback_start.rounds) | list }}"
  loop_control:
    loop_var: __rollback_round

- name: Go on with any rounds that were added
  ansible.builtin.include_tasks: "{{ 'rounds.yml' if __rollback_work.hosts | default(false) else 'none.yml' }}"
