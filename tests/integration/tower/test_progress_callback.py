"""What the terminal shows with the callback dcos2k8s.migration.progress."""

import json
from types import SimpleNamespace

import pytest

from support.playbooks import run_playbook

PLAY = """
- hosts: all
  gather_facts: false
  tasks:
    - {name: Quiet work, set_fact: {done: true}}
    - {name: Skipped work, debug: {msg: never}, when: false}
    - {name: A note, debug: {msg: "first\\nsecond\\e[2J"}, run_once: true}
    - {name: A file, copy: {dest: "{{ playbook_dir }}/file", content: "new line\\n", mode: "0644"}, run_once: true}
    - {name: A warning, dcos2k8s.migration.karmada: {karmada_resource: "{{ playbook_dir }}/karmada.yml",
       karmada_components: {karmadaSearch: {}}}, run_once: true}
    - {name: Tolerated, fail: {msg: harmless}, ignore_errors: true}
    - {name: Publish, set_stats: {data: {dcos2k8s_report_url: "https://reports.test/r"}, aggregate: false}}
    - {name: Secret work, fail: {msg: hunter2}, no_log: true, when: inventory_hostname == "c"}
    - {name: Broken work, shell: "echo the cause >&2; exit 3", loop: [1, 2]}
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "play.yml").write_text(PLAY)
    (tmp_path / "karmada.yml").write_text("{kind: Karmada, metadata: {name: demo}}")
    local = {"ansible_connection": "local", "ansible_python_interpreter": "{{ ansible_playbook_python }}"}
    (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": dict.fromkeys("abc", local)}}))
    environment = {
        "ANSIBLE_STDOUT_CALLBACK": "dcos2k8s.migration.progress",
        "DCOS2K8S_ARTIFACTS_FILE": str(tmp_path / "artifacts.json"),
    }
    hosts = SimpleNamespace(inventory=tmp_path / "hosts.json")
    return lambda *args: (
        run_playbook(tmp_path / "play.yml", tmp_path, hosts, args=args, environment=environment).refused().output
    )


def test_only_what_matters_is_shown(run, tmp_path):
    output = run("--diff")
    for shown in ("first\nsecond [2J\n", "+new line", "Rendered", "karmadaSearch is off", 'on c at "Secret work"'):
        assert shown in output
    for hidden in ("TASK", "PLAY", "Quiet", "never", "skipping", "ok:", "harmless", "hunter2", "{", "DEPRECATION"):
        assert hidden not in output
    assert output.count("the cause") == 1
    assert output.endswith(
        "The report is at https://reports.test/r\nRecap: changed=2 failed=3 unreachable=0 (a, b, c)\n"
    )
    assert json.loads((tmp_path / "artifacts.json").read_text()) == {"dcos2k8s_report_url": "https://reports.test/r"}


def test_verbose_output_is_the_default_callbacks(run):
    output = run("-v")
    for shown in ("TASK [Quiet work]", "skipping: [a]", "PLAY RECAP"):
        assert shown in output
