# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: next_step
short_description: Choose the next step from live facts
version_added: 1.0.0
description:
  - Closes the step before, checks the rest of the plan against both clusters, and plans again where they differ. It
    follows M(dcos2k8s.migration.begin_migration) in the same run.
author: The dcos2k8s.migration maintainers (@dcos2k8s)
extends_documentation_fragment:
  - dcos2k8s.migration._connection
  - dcos2k8s.migration._planning
  - dcos2k8s.migration._translation
  - dcos2k8s.migration._overrides
  - dcos2k8s.migration._traffic
  - dcos2k8s.migration._run
attributes:
  check_mode:
    description: There is never a step to make.
    support: full
seealso:
  - module: dcos2k8s.migration.begin_migration
"""

EXAMPLES = r"""
- name: Begin
  dcos2k8s.migration.begin_migration:

- name: Choose the first step
  dcos2k8s.migration.next_step:
  register: step
"""

RETURN = r"""
kind:
  description: V(nodePlan) or V(appPlan), or V(none) if the run is over or pauses here.
  returned: success
  type: str
left:
  description: How many steps this run still expects to make, this one included.
  returned: success
  type: int
"""
