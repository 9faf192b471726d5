# Copyright: the dcos2k8s.migration maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: join_host
short_description: Join a retired host to Kubernetes with kubeadm
description:
  - Installs or reuses containerd, kubelet and kubeadm, carries Docker's registry settings over, and joins with a
    bootstrap token that it deletes afterwards.
  - The node takes no app until it is Ready, offers what the plan assumed, and has run a test pod. A join that failed
    or was broken off starts afresh, and a finished node is left alone.
author: The dcos2k8s.migration maintainers (@dcos2k8s)
extends_documentation_fragment:
  - dcos2k8s.migration._common.node
  - dcos2k8s.migration._common.host_step
  - dcos2k8s.migration._connection
  - dcos2k8s.migration._hosts
  - dcos2k8s.migration._run
"""

EXAMPLES = r"""
- name: Describe the host as a node
  dcos2k8s.migration.describe_nodes:
    agents: ["{{ inventory_hostname }}"]
  register: described

- name: Join a retired host to Kubernetes with kubeadm
  dcos2k8s.migration.join_host:
    node: "{{ described.nodes.values() | first }}"
  become: true
"""

RETURN = r"""
changes:
  description: What was done to the host, in order, or would be in check mode.
  returned: success
  type: list
  elements: str
  sample: [restart containerd with CRI on, join with kubeadm]
"""
