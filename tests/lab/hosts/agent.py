"""Makes a host a DC/OS agent: its units, timer, resolv.conf, interfaces, packet rules and files."""

from __future__ import annotations

from .host import INSIDE, Host
from .network import ADDRESS

_UNITS = "/etc/systemd/system"
_PACKAGE = "/opt/mesosphere/packages/lab"
_AGENT = """[Unit]
After=dcos-net.service dcos-gen-resolvconf.service
[Service]
Restart=always
RestartSec=5
KillMode=mixed
ExecStartPre=/usr/bin/getent hosts ready.spartan
ExecStart=/opt/mesosphere/bin/agent.sh
"""
_OTHERS = {
    "dcos-net.service": """[Service]
Restart=always
KillSignal=SIGKILL
ExecStartPre=/opt/mesosphere/bin/dcos-net-setup.sh
ExecStart=/usr/sbin/dnsmasq --keep-in-foreground --conf-dir=/etc/dcos-net.d,*.conf
ExecStartPost=/bin/sh -c 'until busybox nslookup -type=a ready.spartan 198.51.100.1; do sleep 0.1; done'
""",
    "dcos-net-watchdog.service": """[Unit]
After=dcos-net.service
[Service]
Restart=always
ExecStart=/bin/sh -c 'while sleep 5; do systemctl start dcos-net; done'
""",
    "dcos-gen-resolvconf.service": """[Unit]
After=dcos-net.service
[Service]
Type=oneshot
ExecStart=/opt/mesosphere/bin/gen-resolvconf.sh
""",
    "dcos-gen-resolvconf.timer": "[Timer]\nOnBootSec=5sec\nOnUnitActiveSec=1min\n",
    "dcos-diagnostics.socket": "[Socket]\nListenStream=/run/dcos/dcos-diagnostics.sock\n",
    "dcos-diagnostics.service": "[Service]\nRestart=always\nExecStart=/bin/sleep infinity\n",
}
_RESOLVER = f"""no-resolv
no-hosts
bind-interfaces
listen-address=198.51.100.1,198.51.100.2,198.51.100.3
address=/ready.spartan/127.0.0.1
local=/spartan/
server={ADDRESS}
"""


def install(host: Host, agent_id: str, public: bool, simulator_url: str) -> None:
    """Before the first boot. As pkgpanda does, it links the units from their package and hangs them on one target."""
    agent_unit = "dcos-mesos-slave-public.service" if public else "dcos-mesos-slave.service"
    for unit, text in {agent_unit: _AGENT, **_OTHERS}.items():
        host.write(f"{_PACKAGE}/dcos.target.wants/{unit}", text)
        host.link(f"{_UNITS}/{unit}", f"{_PACKAGE}/dcos.target.wants/{unit}")
        host.link(f"{_UNITS}/dcos.target.wants/{unit}", f"{_PACKAGE}/dcos.target.wants/{unit}")
    host.write(f"{_UNITS}/dcos.target", "[Install]\nWantedBy=multi-user.target\n")
    host.link(f"{_UNITS}/multi-user.target.wants/dcos.target", f"{_UNITS}/dcos.target")
    for script in ("agent.sh", "dcos-net-setup.sh", "gen-resolvconf.sh"):
        host.write(f"/opt/mesosphere/bin/{script}", (INSIDE / script).read_text(), 0o755)
    host.write("/opt/mesosphere/etc/lab-agent", f"AGENT_URL={simulator_url}/lab/agents/{host.name}\n")
    host.write("/opt/mesosphere/etc/dns_config", f"MASTER_SOURCE=master_list\nRESOLVERS={ADDRESS}\nSEARCH=\n")
    host.write(f"/etc/mesosphere/roles/{'slave_public' if public else 'slave'}", "")
    host.write("/etc/profile.d/dcos.sh", "PATH=$PATH:/opt/mesosphere/bin\n")
    host.write("/var/lib/dcos/mesos-slave-common", "")
    host.write("/etc/dcos-net.d/resolver.conf", _RESOLVER)
    host.write("/etc/resolv.conf", f"nameserver {ADDRESS}\n")
    identity = f"/var/lib/mesos/slave/meta/slaves/{agent_id}"
    host.write(f"{identity}/slave.info", agent_id)
    host.link("/var/lib/mesos/slave/meta/slaves/latest", identity)
