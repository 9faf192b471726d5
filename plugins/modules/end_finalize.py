# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: end_finalize
short_description: Mark purged agents as gone, and remove the migration's records
version_added: 1.0.0
description:
  - The last task of the finalize role. The records and the Lease go once no app or machine is left in them.
author: The dcos2k8s.migration maintainers (@dcos2k8s)
options:
  purged:
    description: The hostnames of the nodes whose DC/OS software has been removed.
    type: list
    elements: str
extends_documentation_fragment:
  - dcos2k8s.migration._connection
  - dcos2k8s.migration._run
attributes:
  check_mode:
    description: Does nothing.
    support: full
seealso:
  - module: dcos2k8s.migration.begin_finalize
"""

EXAMPLES = r"""
- name: Close the records
  dcos2k8s.migration.end_finalize:
    purged: []
"""

RETURN = r""""""
