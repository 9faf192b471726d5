# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: describe_nodes
short_description: Describe the Kubernetes nodes that agents become
version_added: 1.0.0
description:
  - Gives what the host steps and their hooks get as C(dcos2k8s_node), for machines on either side.
author: The dcos2k8s.migration maintainers (@dcos2k8s)
options:
  agents:
    description: By hostname, address or inventory name. Without them, every machine.
    type: list
    elements: str
extends_documentation_fragment:
  - dcos2k8s.migration._common.read_only
  - dcos2k8s.migration._connection
  - dcos2k8s.migration._planning
  - dcos2k8s.migration._run
"""

EXAMPLES = r"""
- name: Describe every machine
  dcos2k8s.migration.describe_nodes:
  register: described
"""

RETURN = r"""
nodes:
  description: By agent hostname.
  returned: success
  type: dict
  sample:
    10.0.0.5: {name: 10.0.0.5, address: 10.0.0.5, agent_id: 4a1f-S5, labels: {rack: r1}, taints: [], public: false}
"""
