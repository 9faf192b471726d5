# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: unjoin_host
short_description: Take an emptied node out of Kubernetes
description:
  - Resets the kubelet, removes the pod network's interfaces and packet rules, deletes the Node and puts containerd's
    own settings back.
  - It refuses a node that holds pods other than a DaemonSet's, and deletes no volume.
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

- name: Take an emptied node out of Kubernetes
  dcos2k8s.migration.unjoin_host:
    node: "{{ described.nodes.values() | first }}"
  become: true
"""

RETURN = r"""
changes:
  description: What was done to the host, in order, or would be in check mode.
  returned: success
  type: list
  elements: str
  sample: [reset the kubelet, delete the Node]
"""
