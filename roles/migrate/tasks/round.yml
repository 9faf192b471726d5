---
- name: Make the step
  ansible.builtin.include_tasks: "{{ {'nodePlan': 'nodes.yml', 'appPlan': 'apps.yml'}.get(__migrate_step.kind | default(''), 'none.yml') }}"
