---
# The inventory source. DC/OS's address and account come from the source's credential.
plugin: dcos2k8s.migration.dcos
