---
name: DC/OS migration - plan, approve, migrate
surveys: [scope, window]
nodes:
  - identifier: plan
    unified_job_template: {name: DC/OS migration - plan, type: job_template}
    related:
      success_nodes: [{identifier: approve}]
  - identifier: approve
    unified_job_template:
      name: Approve the migration plan
      description: The plan job's artifacts have the summary, and the report's link as dcos2k8s_report_url.
      type: workflow_approval
      timeout: 604800
    related:
      success_nodes: [{identifier: migrate}]
  - identifier: migrate
    unified_job_template: {name: DC/OS migration - migrate, type: job_template}
