# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: retire_host
short_description: Stop DC/OS on an emptied agent
description:
  - Stops the agent, gives the host working resolvers, stops and disables the other DC/OS units, and removes their
    interfaces and packet rules. DC/OS's files and volumes stay.
  - It refuses a host that still runs a task other than a daemon's. It needs no Kubernetes cluster.
author: The dcos2k8s.migration maintainers (@dcos2k8s)
extends_documentation_fragment:
  - dcos2k8s.migration._common.node
  - dcos2k8s.migration._common.host_step
  - dcos2k8s.migration._connection
  - dcos2k8s.migration._hosts
  - dcos2k8s.migration._run
  - dcos2k8s.migration._overrides
"""

EXAMPLES = r"""
- name: Describe the host as a node
  dcos2k8s.migration.describe_nodes:
    agents: ["{{ inventory_hostname }}"]
  register: described

- name: Stop DC/OS on an emptied agent
  dcos2k8s.migration.retire_host:
    node: "{{ described.nodes.values() | first }}"
  become: true
"""

RETURN = r"""
changes:
  description: What was done to the host, in order, or would be in check mode.
  returned: success
  type: list
  elements: str
  sample: [stop the agent, disable the DC/OS units]
"""
