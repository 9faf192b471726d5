# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_exists
short_description: Tell whether a machine has registered as a node
description:
  - Asks the target, and not the host, which may be in the middle of an upgrade.
author: The dcos2k8s.migration maintainers (@dcos2k8s)
extends_documentation_fragment:
  - dcos2k8s.migration._common.node
  - dcos2k8s.migration._common.read_only
  - dcos2k8s.migration._connection
"""

EXAMPLES = r"""
- name: See whether the machine has joined
  dcos2k8s.migration.node_exists:
    node: {name: agent-1.example.com, address: 192.0.2.11}
  register: joined
"""

RETURN = r"""
exists:
  description: Whether the target has a Node of that name.
  returned: success
  type: bool
"""
