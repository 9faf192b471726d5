---
- name: Move the agents' tasks elsewhere
  dcos2k8s.migration.drain_agents:
    agents: "{{ dcos2k8s_drain_agents }}"
  run_once: true  # noqa: run-once[task]
