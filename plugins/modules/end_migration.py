# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: end_migration
short_description: Sum up a run, and give the Lease back
version_added: 1.0.0
description:
  - Prints where the migration stands, and writes planned against actual into C(report.html).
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
    description: Writes no file.
    support: full
seealso:
  - module: dcos2k8s.migration.begin_migration
"""

EXAMPLES = r"""
- name: Sum up
  dcos2k8s.migration.end_migration:
  register: ended
"""

RETURN = r"""
progress:
  description: Where the migration stands. C(finished) is false if the run paused, and C(paused) then says why.
  returned: success
  type: dict
  sample: {finished: true, paused: "", steps_done: 4, steps_left: 0, restarts: 6, machines_on_dcos: 0, apps_on_dcos: 0}
"""
