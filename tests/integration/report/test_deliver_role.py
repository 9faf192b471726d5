import json

import pytest

from support.playbooks import run_playbook
from support.web import Reply, Server


@pytest.fixture
def deliver(tmp_path):
    (tmp_path / "dcos2k8s-output").mkdir()
    for name in ("plan.json", "report.html"):
        (tmp_path / "dcos2k8s-output" / name).write_text(f"the {name}")
    play = {"hosts": "localhost:all", "gather_facts": False, "roles": ["dcos2k8s.migration.deliver"]}
    (tmp_path / "play.yml").write_text(json.dumps([play]))
    (tmp_path / "hosts.ini").write_text(
        "board ansible_connection=local ansible_python_interpreter='{{ ansible_playbook_python }}'"
    )

    def run(check=False, **options):
        variables = {f"dcos2k8s_deliver_{name}": value for name, value in options.items()}
        environment = {"ANSIBLE_SHOW_CUSTOM_STATS": "true", "DCOS2K8S_DELIVER_TOKEN": "hunter2"}
        arguments = {"check": check, "args": ["-i", "hosts.ini", "-vvv"], "environment": environment}
        return run_playbook(tmp_path / "play.yml", tmp_path, variables=variables, **arguments).succeeded()

    return run


def test_to_a_url_and_a_host_with_the_link_as_an_artifact(deliver, tmp_path):
    with Server(lambda request: Reply(201 if request.method == "PUT" else 404)) as server:
        run = deliver(url=server.url, host="board", path=tmp_path / "www" / "change", link="https://board.test/change")
    assert [request.path for request in server.received if request.method == "PUT"] == ["/plan.json", "/report.html"]
    assert (tmp_path / "www" / "change" / "report.html").read_text() == "the report.html"
    assert '"dcos2k8s_report_url": "https://board.test/change/report.html"' in run.output.rpartition("CUSTOM STATS")[2]
    assert "hunter2" not in run.output


def test_nothing_happens_in_check_mode_or_with_no_place(deliver, tmp_path):
    with Server(Reply(201)) as server:
        runs = [deliver(check=True, url=server.url, path=tmp_path / "www"), deliver()]
    assert (server.received, (tmp_path / "www").exists()) == ([], False)
    assert not any(run.changed or "dcos2k8s_report_url" in run.output for run in runs)
