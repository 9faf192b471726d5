# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: restore_host
short_description: Start DC/OS on a retired host again
description:
  - Enables and starts the DC/OS units from the files that the host kept, and waits until the agent is registered. The
    agent keeps its id unless Mesos refuses it.
author: The dcos2k8s.migration maintainers (@dcos2k8s)
extends_documentation_fragment:
  - dcos2k8s.migration._common.node
  - dcos2k8s.migration._common.host_step
  - dcos2k8s.migration._connection
  - dcos2k8s.migration._hosts
  - dcos2k8s.migration._run
"""

EXAMPLES = r"""
- name: Describe the host as a node
  dcos2k8s.migration.describe_nodes:
    agents: ["{{ inventory_hostname }}"]
  register: described

- name: Start DC/OS on a retired host again
  dcos2k8s.migration.restore_host:
    node: "{{ described.nodes.values() | first }}"
  become: true
"""

RETURN = r"""
changes:
  description: What was done to the host, in order, or would be in check mode.
  returned: success
  type: list
  elements: str
  sample: [enable the DC/OS units, start DC/OS]
"""
