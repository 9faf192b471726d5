---
- name: Move the agents' tasks elsewhere
  dcos2k8s.migration.drain_agents:
  run_once: true  # noqa: run-once[task]
  register: __drain_result
