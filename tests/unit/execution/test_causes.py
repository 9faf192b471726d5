from ansible_collections.dcos2k8s.migration.plugins.module_utils._execution.lease import Holder
from ansible_collections.dcos2k8s.migration.plugins.module_utils._execution.marathon import Marathon
from ansible_collections.dcos2k8s.migration.plugins.module_utils._execution.session import Session
from ansible_collections.dcos2k8s.migration.plugins.module_utils._settings.settings import PREFIX, read_settings
from lab.dcos.simulator import Simulator
from support.snapshots import agent, app, write_snapshot


def test_a_quoted_failure_holds_no_password(tmp_path):
    failure = {"state": "TASK_FAILED", "message": "Failed to run 'docker run -e DB_PASSWORD=hunter2 web': status 125"}
    snapshot = write_snapshot(tmp_path, [agent("a")], [app("/web", on="a")])
    with Simulator.from_snapshot(snapshot) as dcos:
        answer = dcos.call("GET", "/service/marathon/v2/apps/web").json()
        settings = read_settings({name.removeprefix(PREFIX): value for name, value in dcos.variables().items()})
        session = Session(settings, Holder("a run", 1), print)
        session.dcos.marathon.find = lambda path: {"app": {**answer["app"], "lastTaskFailure": failure}}
        cause = Marathon(session).why_unsteady("/web", "app")
    assert "status 125" in cause
    assert "hunter2" not in cause
