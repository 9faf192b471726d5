---
- name: Look at the host
  dcos2k8s.migration.probe_host:
  become: true
  register: __preflight_probe
