# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
"""

    FACTS = r"""
options:
  facts:
    description: What M(dcos2k8s.migration.cluster_facts) returned. Else O(snapshot) is read, else the live clusters.
    type: dict
"""

    NODE = r"""
options:
  node:
    description: The machine, as M(dcos2k8s.migration.describe_nodes) describes it.
    type: dict
    required: true
"""

    HOST_STEP = r"""
options: {}
notes:
  - It needs root and C(sh) on the host, and no Python. It refuses the control host, a master, and a machine that
    lacks the agent's address.
attributes:
  check_mode:
    description: Reads the host and changes nothing.
    support: full
  diff_mode:
    description: Shows the files that it writes, but for those that may hold a password.
    support: full
"""

    READ_ONLY = r"""
options: {}
attributes:
  check_mode:
    description: It changes nothing in any mode.
    support: full
  diff_mode:
    description: It shows no diff.
    support: none
"""
