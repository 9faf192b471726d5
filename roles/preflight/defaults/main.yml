---
dcos2k8s_preflight_hosts: "{{ groups.dcos_agents | default([]) }}"  # noqa: var-naming[no-role-prefix]
