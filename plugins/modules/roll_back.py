# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: roll_back
short_description: Take apps back to DC/OS, and empty nodes that are to go back
version_added: 1.0.0
description:
  - Makes the steps of a rollback, starting before it stops, until hosts have to be turned back into agents. The
    rollback role does that and calls it again.
author: The dcos2k8s.migration maintainers (@dcos2k8s)
options:
  restored:
    description: The RV(agents) of the call before, whose hosts have since been through unjoin and restore.
    type: list
    elements: str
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
    description: Makes no step.
    support: full
seealso:
  - module: dcos2k8s.migration.begin_rollback
"""

EXAMPLES = r"""
- name: Take an app back
  dcos2k8s.migration.roll_back:
    rollback_apps: [/shop/web]
"""

RETURN = r"""
agents:
  description: The hostnames of the nodes that are empty and are to become agents now. None when the rollback is done.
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
"""
