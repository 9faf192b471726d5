"""The collection as users get it, and its modules in a play of their own."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.playbooks import run_playbook
from support.snapshots import agent, app, write_snapshot

ROOT = Path(__file__).resolve().parents[3]
GALAXY = Path(sys.executable).with_name("ansible-galaxy")


def call(*command, folder):
    subprocess.run(list(map(str, command)), cwd=folder, check=True, capture_output=True, stdin=subprocess.DEVNULL)


@pytest.fixture
def snapshot(tmp_path):
    return write_snapshot(tmp_path / "snapshot", [agent("a"), agent("b")], [app("/web", on="ab")])


@pytest.mark.parametrize("route", ["tarball", "git"])
def test_plan_runs_from_an_installed_collection(route, snapshot, tmp_path):
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    if route == "tarball":
        call(GALAXY, "collection", "build", folder=source)
        (origin,) = source.glob("*.tar.gz")
    else:
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
        for command in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "All"]):
            call("git", *command, folder=source)
        origin = f"git+file://{source}"
    call(GALAXY, "collection", "install", "--force", origin, "-p", tmp_path / "installed", folder=tmp_path)
    shutil.rmtree(source)

    alone = {"ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "installed"), "PYTHONPATH": ""}
    elsewhere = tmp_path / "elsewhere"
    run_playbook("plan", elsewhere, variables={"dcos2k8s_snapshot": snapshot}, environment=alone).succeeded()

    output = elsewhere / "dcos2k8s-output"
    assert json.loads((output / "plan.json").read_text())["complete"]
    assert {"report.html", "translation.json", "web.yml"} <= {path.name for path in output.rglob("*")}


def test_the_planning_modules_take_a_snapshot_or_gathered_facts(make_lab, snapshot, tmp_path):
    checks = [
        "nodes.nodes | length == 1 and nodes.moves | length == 1",
        "apps.empty and apps.apps == []",
        "whole.plan.complete and whole.plan.strategy == 'greedy'",
        "whole.plan.steps[0].nodes == nodes.nodes",
    ]
    tasks = [
        {"dcos2k8s.migration.cluster_facts": {}, "register": "clusters"},
        {"dcos2k8s.migration.node_plan": {"facts": "{{ clusters.facts }}", "strategy": "greedy"}, "register": "nodes"},
        {"dcos2k8s.migration.app_plan": {"snapshot": str(snapshot)}, "register": "apps"},
        {"dcos2k8s.migration.migration_plan": {"snapshot": str(snapshot), "strategy": "greedy"}, "register": "whole"},
        {"ansible.builtin.assert": {"that": checks}},
    ]
    (tmp_path / "own.yml").write_text(yaml.safe_dump([{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]))

    assert run_playbook(tmp_path / "own.yml", tmp_path, make_lab(snapshot)).succeeded().changed == 0
