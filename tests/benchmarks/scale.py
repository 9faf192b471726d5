"""Time and peak memory of the whole `plan` playbook, manifests and report included."""

import json
import os
import time

from benchmarks.clusters import write_cluster
from benchmarks.quality import check, has_reference_tools
from benchmarks.tables import heading, row
from support.playbooks import Run, start_playbook
from support.shared import make_cluster

SIZES, FILL, SEED = (500, 1000, 5000), 0.75, 1


def playbook_table(scratch):
    heading("Agents", "Greedy", "A*", "Lower bound", "Seconds", "CPU s", "Peak MiB")
    generate = make_cluster if has_reference_tools() else write_cluster
    measured = []
    for agents in SIZES:
        folder = scratch / f"agents-{agents}"
        snapshot = generate(folder / "snapshot", agents, FILL, SEED)
        seconds, usage = _run(folder)
        plan = json.loads((folder / "output" / "plan.json").read_text())
        if has_reference_tools():
            check(snapshot, folder / "output" / "plan.json")
        costs = [result["cost"] if result["complete"] else "stuck" for result in (plan["greedy"], plan)]
        cpu, memory = usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024
        row(agents, *costs, plan["lower_bound"], round(seconds, 1), round(cpu, 1), memory)
        measured.append((seconds, memory))
    slower, larger = (last / first for first, last in zip(measured[0], measured[-1], strict=True))
    print(f"\nFrom {SIZES[0]:,} to {SIZES[-1]:,} agents, time grows {slower:.1f} times and memory {larger:.1f} times.")


def _run(folder):
    """The peak is that of the largest process, which is the worker that plans."""
    variables = {"dcos2k8s_snapshot": str(folder / "snapshot"), "dcos2k8s_output": str(folder / "output")}
    started = time.monotonic()
    playbook = start_playbook("plan", folder, variables=variables)
    _, status, usage = os.wait4(playbook.pid, 0)
    seconds, playbook.returncode = time.monotonic() - started, os.waitstatus_to_exitcode(status)
    Run(playbook.returncode, playbook.log.read_text(errors="replace")).succeeded()
    return seconds, usage
