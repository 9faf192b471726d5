"""Runs inside a host just before systemd, and fails with each way in which the host could touch the machine.

It only reads: a trial write would do the very harm that it looks for.
"""

import json
import os
import stat
import subprocess
import sys
from pathlib import Path

PLAIN_FILES = (
    "vm/overcommit_memory",
    "vm/panic_on_oom",
    "kernel/panic",
    "kernel/panic_on_oops",
    "kernel/keys/root_maxkeys",
    "kernel/keys/root_maxbytes",
    "kernel/random/boot_id",
)


def namespaces(expected):
    for kind, outside in expected["namespaces"].items():
        if str(Path("/proc/self/ns", kind).readlink()) == outside:
            yield f"the {kind} namespace is not the host's own"


def mounts(expected):
    table = [line.split() for line in Path("/proc/self/mountinfo").read_text().splitlines()]
    for mount in table:
        point, kind = mount[4], mount[-3]
        if any(field.startswith(("shared:", "master:")) for field in mount[6:]):
            yield f"the mount {point} is not private"
        if kind not in ("tmpfs", "proc", "sysfs", "devpts", "cgroup", "cgroup2") and (point, kind) != ("/", "overlay"):
            yield f"the machine's {kind} file system is visible at {point}"
        if kind.startswith("cgroup") and mount[3] != "/":
            yield f"{point} shows cgroups above the host's own"


def kernel_settings(expected):
    for path in ("/sys", *(f"/proc/{part}" for part in ("sys", "sys/kernel", "irq", "bus", "fs", "acpi", "driver"))):
        if Path(path).exists() and not os.statvfs(path).f_flag & os.ST_RDONLY:
            yield f"{path} is writable"
    for path in (Path("/proc", part) for part in ("kmsg", "kcore", "sysrq-trigger")):
        if path.exists() and not path.is_char_device():
            yield f"{path} is not masked"
    for key in PLAIN_FILES:
        if Path("/proc/sys", key).stat().st_dev != Path("/run").stat().st_dev:
            yield f"/proc/sys/{key} is the machine's own"


def devices(expected):
    if set(Path("/sys/fs/cgroup/devices/devices.list").read_text().splitlines()) != set(expected["devices"]):
        yield "the devices cgroup allows more than the harmless devices"
    for path in Path("/dev").iterdir():
        mode = path.lstat().st_mode
        if stat.S_ISBLK(mode) or (stat.S_ISCHR(mode) and os.major(path.lstat().st_rdev) not in (1, 5)):
            yield f"{path} is one of the machine's devices"


def limits(expected):
    if any(not line.endswith(":/") for line in Path("/proc/self/cgroup").read_text().splitlines()):
        yield "the host is not at the root of its own cgroups"
    memory = dict(line.split() for line in Path("/sys/fs/cgroup/memory/memory.stat").read_text().splitlines())
    if int(memory["hierarchical_memory_limit"]) > 2**31:
        yield "the host's memory is not capped"


def capabilities(expected):
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    for name, bit in expected["dropped"].items():
        if (int(status["CapBnd"], 16) | int(status["CapEff"], 16)) >> bit & 1:
            yield f"the capability {name} is not dropped"


def network(expected):
    links = json.loads(subprocess.check_output(["ip", "-json", "link", "show", "up"]))
    if {link["ifname"] for link in links if link} != {"lo", "eth0"}:
        yield "the host has a link besides the one to the lab's bridge"


def units(expected):
    for unit in expected["masked"]:
        if Path("/etc/systemd/system", unit).resolve() != Path("/dev/null"):
            yield f"{unit} is not masked"


if __name__ == "__main__":
    wanted = json.load(sys.stdin)
    checks = (namespaces, mounts, kernel_settings, devices, limits, capabilities, network, units)
    sys.exit("\n".join(f"isolation: {fault}" for check in checks for fault in check(wanted)) or None)
