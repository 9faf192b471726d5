---
- name: Leave the software to whoever stopped it
  ansible.builtin.debug:
    msg: Your own dcos2k8s_retire_tasks stopped DC/OS on these hosts, so remove its software in your own way too.
  run_once: true  # noqa: run-once[task]
