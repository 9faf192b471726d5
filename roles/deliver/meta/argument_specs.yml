---
argument_specs:
  main:
    short_description: Put plan.json and report.html in a place that lasts
    description:
      - Sends both files to a URL, copies them to a folder on a host, or both, and publishes the report's link as the
        artifact C(dcos2k8s_report_url). It does nothing in check mode, or if no place is set.
      - It takes the options of M(dcos2k8s.migration.deliver), as C(dcos2k8s_) variables.
    author: The dcos2k8s.migration maintainers (@dcos2k8s)
    options:
      dcos2k8s_deliver_host:
        description: A host to copy both files to. By default the control host.
        type: str
      dcos2k8s_deliver_path:
        description: The folder to copy them to, on that host.
        type: str
      dcos2k8s_deliver_link:
        description: The URL under which an approver sees that folder.
        type: str
