# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: deliver
short_description: Send plan.json and report.html to a place that lasts
description:
  - A Tower job's disk vanishes with the job. This sends both files from the output folder to O(deliver_url),
    with HTTP PUT, unless the server has them already, and returns the link for the approver.
  - Copying to O(deliver_host) and O(deliver_path) needs a connection to that host, so the role
    C(dcos2k8s.migration.deliver) does it, from what this module returns.
  - With neither place set, it does nothing.
author: The dcos2k8s.migration maintainers (@dcos2k8s)
extends_documentation_fragment:
  - dcos2k8s.migration._delivery
  - dcos2k8s.migration._run
attributes:
  check_mode:
    description: Checks the options and sends nothing.
    support: full
  diff_mode:
    description: The files are too large to show.
    support: none
"""

EXAMPLES = r"""
- name: Put the plan where the change board can read it
  dcos2k8s.migration.deliver:
    deliver_url: https://files.example.com/migration/change-1234
"""

RETURN = r"""
link:
  description: Where the approver opens the report. Empty in check mode, and if no place is set.
  returned: success
  type: str
  sample: https://files.example.com/migration/change-1234/report.html
copies:
  description: The files that are still to be copied, each with its C(src), C(host) and C(dest).
  returned: success
  type: list
  elements: dict
"""
