# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: drain_agents
short_description: Empty DC/OS agents without downtime
version_added: 1.0.0
description:
  - Cordons the agents, and for each of their tasks starts a replacement elsewhere, waits until it is healthy, and
    only then stops the old one. Running jobs are waited for.
  - It needs no Kubernetes cluster, so it can free the first machines for a control plane.
author: The dcos2k8s.migration maintainers (@dcos2k8s)
options:
  agents:
    description: By hostname, address or inventory name. Without them, those of the step under way.
    type: list
    elements: str
extends_documentation_fragment:
  - dcos2k8s.migration._connection
  - dcos2k8s.migration._planning
  - dcos2k8s.migration._translation
  - dcos2k8s.migration._overrides
  - dcos2k8s.migration._traffic
  - dcos2k8s.migration._run
attributes:
  check_mode:
    description: Prints the restarts that it would make.
    support: full
seealso:
  - module: dcos2k8s.migration.cordon_agents
  - module: dcos2k8s.migration.verify_empty
"""

EXAMPLES = r"""
- name: Empty an agent
  dcos2k8s.migration.drain_agents:
    agents: [agent-1]
"""

RETURN = r"""
agents:
  description: The hostnames of the agents that are empty now.
  returned: success
  type: list
  elements: str
hosts:
  description: The same, as inventory hosts.
  returned: for the step under way
  type: list
  elements: str
nodes:
  description: The value of C(dcos2k8s_node) by inventory host, for the first 500.
  returned: for the step under way
  type: dict
"""
