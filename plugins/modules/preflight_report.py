# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: preflight_report
short_description: Check the target and the images, and print preflight's table
description:
  - Compares each probed host with its agent, checks the target's versions, ranges, pod network, DNS and ingress
    class, and asks the registries for every app's image from the task's own host.
  - It prints one table, and fails if that holds a problem.
author: The dcos2k8s.migration maintainers (@dcos2k8s)
options:
  hosts:
    description: The inventory hosts to report on. Those that are no longer agents are passed over.
    type: list
    elements: str
  probes:
    description: The name under which those hosts registered the result of M(dcos2k8s.migration.probe_host).
    type: str
extends_documentation_fragment:
  - dcos2k8s.migration._common.read_only
  - dcos2k8s.migration._connection
  - dcos2k8s.migration._hosts
  - dcos2k8s.migration._planning
  - dcos2k8s.migration._translation
  - dcos2k8s.migration._overrides
  - dcos2k8s.migration._run
"""

EXAMPLES = r"""
- name: Look at each host
  dcos2k8s.migration.probe_host:
  become: true
  register: looked

- name: Print the table, and fail on a problem
  dcos2k8s.migration.preflight_report:
    hosts: "{{ ansible_play_hosts }}"
    probes: looked
  become: true
  run_once: true
"""

RETURN = r"""
warnings_found:
  description: How many findings are warnings.
  returned: success
  type: int
"""
