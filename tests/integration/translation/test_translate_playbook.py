import json

from support.definitions import DOCKER_APP, JOB, POD
from support.playbooks import run_playbook
from support.translation import docker_app


def definitions(folder, **files):
    (folder / "in").mkdir(exist_ok=True)
    for name, definition in files.items():
        (folder / "in" / f"{name}.json").write_text(json.dumps(definition))
    return {"dcos2k8s_definitions": "in", "dcos2k8s_output": "out"}


def test_check_mode_then_a_run_then_a_run_that_changes_nothing(tmp_path):
    variables = definitions(
        tmp_path, web=DOCKER_APP, pod=POD, job=JOB, odd=docker_app(id="/{{ 7*7 }}", cmd="{{ 7*7 }}")
    )
    variables["dcos2k8s_secrets"] = {"shop/keys": "from-the-vault"}
    preview = run_playbook("translate", tmp_path, variables=variables, check=True, diff=True, args=["-vvv"]).succeeded()
    assert (preview.changed, (tmp_path / "out").exists()) == (1, False)
    assert "+kind: Deployment" in preview.output
    assert '- "{{ 7*7 }}"' in preview.output
    assert "Blocked /pair: It names no image" in preview.output

    assert run_playbook("translate", tmp_path, variables=variables).succeeded().changed == 1
    workloads = json.loads((tmp_path / "out" / "translation.json").read_text())["workloads"]
    assert [each["status"] for each in workloads] == ["blocked", "translated", "translated", "translated"]
    written = "".join(path.read_text() for path in (tmp_path / "out").rglob("*") if path.is_file())
    for secret in ("swordfish", "hunter22", "from-the-vault"):
        assert secret not in written + preview.output
    assert run_playbook("translate", tmp_path, variables=variables).succeeded().changed == 0


def test_a_broken_file_fails_the_run_after_the_rest_and_keeps_its_manifest(tmp_path):
    variables = definitions(tmp_path, old=docker_app(id="/old"))
    run_playbook("translate", tmp_path, variables=variables).succeeded()
    definitions(tmp_path, web=docker_app())
    (tmp_path / "in" / "old.json").write_text('{"id": "/old",\n  oops}')
    run_playbook("translate", tmp_path, variables=variables).refused("old.json, line 2, column 3")
    assert {path.name for path in (tmp_path / "out" / "manifests" / "default").iterdir()} == {"old.yml", "web.yml"}


def test_it_asks_for_definitions(tmp_path):
    run_playbook("translate", tmp_path).refused("Set dcos2k8s_definitions")
