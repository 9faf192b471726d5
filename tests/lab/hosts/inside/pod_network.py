"""The lab's network add-on, run as a DaemonSet: a bridge for this node's pods, and routes to the other nodes'."""

import json
import os
import signal
import ssl
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
CONFIG = Path("/etc/cni/net.d/10-lab.conflist")


def pod_ranges(server):
    """Each node's pod range, by the node's address."""
    headers = {"Authorization": f"Bearer {(ACCOUNT / 'token').read_text()}"}
    request = urllib.request.Request(f"{server}/api/v1/nodes", headers=headers)
    with urllib.request.urlopen(request, context=ssl.create_default_context(cafile=ACCOUNT / "ca.crt")) as answer:
        nodes = json.load(answer)["items"]
    return {
        address["address"]: node["spec"]["podCIDR"]
        for node in nodes
        for address in node["status"].get("addresses", ())
        if address["type"] == "InternalIP" and "podCIDR" in node["spec"]
    }


def configure(pod_range):
    addresses = {"type": "host-local", "subnet": pod_range}
    bridge = {"type": "bridge", "bridge": "cni0", "isDefaultGateway": True, "hairpinMode": True, "ipam": addresses}
    ports = {"type": "portmap", "capabilities": {"portMappings": True}}
    CONFIG.with_suffix(".new").write_text(
        json.dumps({"cniVersion": "1.0.0", "name": "lab", "plugins": [bridge, ports]})
    )
    CONFIG.with_suffix(".new").rename(CONFIG)


def masquerade(all_pods):
    rule = ["POSTROUTING", "-s", all_pods, "!", "-d", all_pods, "-j", "MASQUERADE"]
    iptables = ["/usr/sbin/iptables-nft", "-t", "nat"]
    if subprocess.run([*iptables, "-C", *rule], capture_output=True).returncode:
        subprocess.run([*iptables, "-A", *rule], check=True)


def main(server, all_pods):
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    masquerade(all_pods)
    known = {}
    while True:
        for address, pod_range in pod_ranges(server).items() - known.items():
            if address == os.environ["HOST_IP"]:
                configure(pod_range)
            else:
                subprocess.run(["/usr/bin/ip", "route", "replace", pod_range, "via", address], check=True)
            known[address] = pod_range
        time.sleep(1)


main(*sys.argv[1:])
