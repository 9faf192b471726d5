# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: await_nodes
short_description: Wait until joined hosts are Ready nodes
version_added: 1.0.0
description:
  - Waits for each Node, adds any label or taint that its join left out, warns if it offers less than the plan
    assumed, and records it as joined.
author: The dcos2k8s.migration maintainers (@dcos2k8s)
options:
  agents:
    description: By hostname, address or inventory name. Without them, those of the step under way.
    type: list
    elements: str
extends_documentation_fragment:
  - dcos2k8s.migration._connection
  - dcos2k8s.migration._planning
  - dcos2k8s.migration._run
attributes:
  check_mode:
    description: Does not wait, since nothing has joined.
    support: full
"""

EXAMPLES = r"""
- name: Wait for a host that was drained, retired and joined
  dcos2k8s.migration.await_nodes:
    agents: [agent-1]
"""

RETURN = r""""""
