# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: begin_rollback
short_description: Check that apps and nodes can go back to DC/OS
version_added: 1.0.0
description:
  - The first task of the rollback role. It plans the way back so that capacity holds in reverse too, prints it, and
    fails with the reason if there is none.
author: The dcos2k8s.migration maintainers (@dcos2k8s)
extends_documentation_fragment:
  - dcos2k8s.migration._common.read_only
  - dcos2k8s.migration._connection
  - dcos2k8s.migration._planning
  - dcos2k8s.migration._translation
  - dcos2k8s.migration._overrides
  - dcos2k8s.migration._traffic
  - dcos2k8s.migration._run
  - dcos2k8s.migration._aftercare
seealso:
  - module: dcos2k8s.migration.roll_back
"""

EXAMPLES = r"""
- name: Show how everything would go back
  dcos2k8s.migration.begin_rollback:
    rollback_all: true
"""

RETURN = r"""
rounds:
  description: How many times the plan turns hosts back, and at least 1.
  returned: success
  type: int
"""
