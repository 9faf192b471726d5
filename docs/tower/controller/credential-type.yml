---
name: DC/OS
description: Give a token, a user and password, or a service account and its key.
inputs:
  fields:
    - {id: url, type: string, label: URL, help_text: "A master's Admin Router, such as https://dcos.example.com"}
    - {id: token, type: string, label: Token, secret: true}
    - {id: username, type: string, label: User}
    - {id: password, type: string, label: Password, secret: true}
    - {id: service_account, type: string, label: Service account}
    - {id: private_key, type: string, label: Service account's private key, secret: true, multiline: true}
    - {id: ca_cert, type: string, label: CA certificate, multiline: true, help_text: "From /ca/dcos-ca.crt"}
  required: [url]
injectors:
  file:
    template.ca_cert: "{{ ca_cert | default('') }}"
  # The collection takes an empty variable as unset.
  env:
    DCOS_URL: "{{ url }}"
    DCOS_ACS_TOKEN: "{{ token | default('') }}"
    DCOS_USERNAME: "{{ username | default('') }}"
    DCOS_PASSWORD: "{{ password | default('') }}"
    DCOS_SERVICE_ACCOUNT: "{{ service_account | default('') }}"
    DCOS_PRIVATE_KEY: "{{ private_key | default('') }}"
    DCOS_CA_CERT: "{{ tower.filename.ca_cert if ca_cert | default('') else '' }}"
