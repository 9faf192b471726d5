# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: verify_empty
short_description: Fail unless DC/OS agents are empty
version_added: 1.0.0
description:
  - Waits for running jobs to end, and fails if any other task, reservation or volume is on the agents. An agent that
    has been stopped counts as empty.
author: The dcos2k8s.migration maintainers (@dcos2k8s)
options:
  agents:
    description: By hostname, address or inventory name. Without them, every agent.
    type: list
    elements: str
extends_documentation_fragment:
  - dcos2k8s.migration._connection
  - dcos2k8s.migration._run
attributes:
  check_mode:
    description: Checks only that the agents exist, since no drain has run.
    support: full
seealso:
  - module: dcos2k8s.migration.drain_agents
"""

EXAMPLES = r"""
- name: Check once more
  dcos2k8s.migration.verify_empty:
    agents: [agent-1]
"""

RETURN = r""""""
