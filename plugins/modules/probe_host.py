# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: probe_host
short_description: Check one host for the built-in steps
description:
  - Looks at the host's resolvers, kernel, cgroups, swap, ports, disk, clock, networks, packages and way to the API
    server, for M(dcos2k8s.migration.preflight_report).
  - It needs no Python on the host. A host that cannot be reached is a finding, not a failure.
author: The dcos2k8s.migration maintainers (@dcos2k8s)
extends_documentation_fragment:
  - dcos2k8s.migration._common.read_only
  - dcos2k8s.migration._connection
  - dcos2k8s.migration._hosts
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
probe:
  description: The findings, and the facts that the report compares with the host's agent.
  returned: success
  type: dict
"""
