# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: purge_host
short_description: Remove DC/OS's software from a retired host
description:
  - Removes the DC/OS units, C(/opt/mesosphere), C(/etc/mesosphere) and C(/var/lib/dcos). The host cannot go back
    afterwards.
  - It never touches C(/var/lib/mesos) or C(/dcos), where volumes lie.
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

- name: Remove DC/OS's software from a retired host
  dcos2k8s.migration.purge_host:
    node: "{{ described.nodes.values() | first }}"
  become: true
"""

RETURN = r"""
changes:
  description: What was done to the host, in order, or would be in check mode.
  returned: success
  type: list
  elements: str
  sample: ["remove DC/OS's software"]
"""
