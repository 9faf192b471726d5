---
- name: "The report is at {{ __deliver_result.link }}"
  ansible.builtin.set_stats:
    data:
      dcos2k8s_report_url: "{{ __deliver_result.link }}"
    aggregate: false
  run_once: true  # noqa: run-once[task]
