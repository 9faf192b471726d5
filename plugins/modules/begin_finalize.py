# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: begin_finalize
short_description: Delete the DC/OS definitions that were kept for a rollback
version_added: 1.0.0
description:
  - The first task of the finalize role. It cannot be undone, and needs O(finalize_confirm). It deletes no volume.
author: The dcos2k8s.migration maintainers (@dcos2k8s)
extends_documentation_fragment:
  - dcos2k8s.migration._connection
  - dcos2k8s.migration._planning
  - dcos2k8s.migration._translation
  - dcos2k8s.migration._overrides
  - dcos2k8s.migration._traffic
  - dcos2k8s.migration._run
  - dcos2k8s.migration._aftercare
attributes:
  check_mode:
    description: Prints what would go, and needs no confirmation.
    support: full
seealso:
  - module: dcos2k8s.migration.end_finalize
"""

EXAMPLES = r"""
- name: Show what would go
  dcos2k8s.migration.begin_finalize:
  check_mode: true
"""

RETURN = r"""
agents:
  description: The hostnames of the nodes whose DC/OS software is to be removed now.
  returned: success
  type: list
  elements: str
hosts:
  description: The same, as inventory hosts.
  returned: success
  type: list
  elements: str
nodes:
  description: The value of C(dcos2k8s_node) by inventory host, for the first 500.
  returned: success
  type: dict
apps:
  description: How many definitions were deleted.
  returned: success
  type: int
"""
