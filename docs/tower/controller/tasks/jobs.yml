---
- name: Register the image
  awx.awx.execution_environment:
    name: "{{ tower_name }}"
    image: "{{ tower_image }}"

- name: Create the project
  awx.awx.project:
    name: "{{ tower_name }}"
    organization: "{{ tower_organization }}"
    scm_type: git
    scm_url: "{{ tower_repository }}"
    credential: "{{ tower_repository_credential | default(omit) }}"
    default_environment: "{{ tower_name }}"
    wait: true

- name: Create the inventory
  awx.awx.inventory:
    name: "{{ tower_name }}"
    organization: "{{ tower_organization }}"

- name: Fill it from DC/OS before each job
  awx.awx.inventory_source:
    name: DC/OS agents
    inventory: "{{ tower_name }}"
    organization: "{{ tower_organization }}"
    source: scm
    source_project: "{{ tower_name }}"
    source_path: inventory.dcos.yml
    credential: "{{ tower_credentials[0] }}"
    execution_environment: "{{ tower_name }}"
    update_on_launch: true
    # A source has one credential, so it cannot ask Kubernetes for the hosts that have left DC/OS. They must stay.
    overwrite: false

- name: Create the job templates and the workflow
  vars:
    tower_survey:
      name: ""
      description: ""
      spec: "{{ item.surveys | map('extract', tower_questions) | flatten }}"
    tower_questions: "{{ lookup('ansible.builtin.file', playbook_dir ~ '/surveys.yml') | from_yaml }}"
  block:
    - name: Create the job templates
      awx.awx.job_template:
        name: "{{ item.name }}"
        organization: "{{ tower_organization }}"
        project: "{{ tower_name }}"
        inventory: "{{ tower_name }}"
        credentials: "{{ tower_credentials }}"
        playbook: "{{ item.playbook }}"
        job_type: "{{ item.job_type }}"
        diff_mode: "{{ item.job_type == 'check' }}"
        survey_enabled: "{{ item.surveys | length > 0 }}"
        survey_spec: "{{ tower_survey if item.surveys else omit }}"
      loop: "{{ lookup('ansible.builtin.file', playbook_dir ~ '/job-templates.yml') | from_yaml }}"
      loop_control:
        label: "{{ item.name }}"

    - name: Create the workflow
      awx.awx.workflow_job_template:
        name: "{{ item.name }}"
        organization: "{{ tower_organization }}"
        survey_enabled: true
        survey_spec: "{{ tower_survey }}"
        workflow_nodes: "{{ item.nodes }}"
      loop:
        - "{{ lookup('ansible.builtin.file', playbook_dir ~ '/workflow.yml') | from_yaml }}"
      loop_control:
        label: "{{ item.name }}"
