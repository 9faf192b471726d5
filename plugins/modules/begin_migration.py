# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: begin_migration
short_description: Check both clusters, and record the plan that a run will follow
version_added: 1.0.0
description:
  - The first task of the migrate role. It finishes or undoes whatever an interrupted run left, makes every check that
    can refuse a run, plans, and writes the output folder.
  - If there are steps to make, it takes the Lease and records the plan in the target.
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
    description: Prints the whole path, and tries the manifests in a server-side dry run.
    support: full
  diff_mode:
    description: In check mode, shows each step's moves and manifests.
    support: full
seealso:
  - module: dcos2k8s.migration.next_step
  - module: dcos2k8s.migration.end_migration
"""

EXAMPLES = r"""
- name: Show what a migration would do
  dcos2k8s.migration.begin_migration:
  check_mode: true
  diff: true
"""

RETURN = r"""
summary:
  description: The plan's figures.
  returned: success
  type: dict
  sample: {strategy: astar, complete: true, cost: 46, lower_bound: 43, steps: 4, restarts: 6, agents: 12, apps: 9}
steps:
  description: How many steps are left to make.
  returned: success
  type: int
hosts:
  description: The inventory hosts that the plan converts and that are still untouched.
  returned: success
  type: list
  elements: str
"""
