"""Marathon's traps for whoever moves a task."""

import pytest

from support.snapshots import app, pod

WEB = app("/shop/web", on="ab")
PATH = "/apps/shop/web"


def test_the_safe_move_starts_a_copy_and_then_kills_the_named_one(cluster):
    dcos = cluster(apps=[WEB])
    healthy = []
    dcos.subscribe(lambda event: healthy.append(dcos.app("/shop/web").healthy))
    dcos.cordon("a", "b")
    answer = dcos.marathon("PATCH", PATH, {"instances": 3})
    assert answer.headers["Marathon-Deployment-Id"] == answer.json()["deploymentId"]
    assert [entry["currentActions"][0]["action"] for entry in dcos.get("/deployments")] == ["ScaleApplication"]
    dcos.settle()
    dcos.marathon("DELETE", f"{PATH}/tasks/{dcos.agent('a').tasks[0].id}?scale=true")
    dcos.settle()
    assert (dcos.hosts_of("/shop/web"), dcos.get(PATH)["app"]["instances"]) == (["b", "c"], 2)
    assert (min(healthy), dcos.get("/deployments")) == (2, [])


def test_a_new_task_stages_then_runs_without_a_result_then_turns_healthy(cluster):
    dcos = cluster(apps=[app("/web")])
    seen = []

    def note(event):
        if event.task:
            task = dcos.get("/apps/web")["app"]["tasks"][0]
            seen.append((task["state"], [result["alive"] for result in task["healthCheckResults"]]))

    dcos.subscribe(note)
    dcos.scale("/web", 1)
    assert seen == [("TASK_STAGING", []), ("TASK_RUNNING", []), ("TASK_RUNNING", [True])]


@pytest.mark.parametrize(("selection", "left"), [("YOUNGEST_FIRST", "a"), ("OLDEST_FIRST", "c")])
def test_a_plain_scale_down_ignores_cordons(cluster, selection, left):
    dcos = cluster(apps=[app("/web", on="a", killSelection=selection)])
    dcos.cordon("a", "b")
    dcos.scale("/web", 2)
    dcos.scale("/web", 1)
    assert dcos.hosts_of("/web") == [left]


def test_a_scale_down_ignores_health(cluster):
    dcos = cluster(apps=[app("/web", on="a")])
    dcos.scale("/web", 2)
    dcos.faults.fail_checks(dcos.app("/web").tasks[0].id)
    dcos.scale("/web", 1)
    assert dcos.app("/web").healthy == 0


def test_a_scale_down_evens_out_group_by_first(cluster):
    dcos = cluster("ab", [app("/web", on="aa", constraints=[["hostname", "GROUP_BY", "2"]])])
    dcos.scale("/web", 3)
    dcos.scale("/web", 2)
    assert dcos.hosts_of("/web") == ["a", "b"]


@pytest.mark.parametrize(("version", "running", "waiting"), [("2.1", 1, 1), ("1.13", 1, 1), ("1.12", 2, 0)])
@pytest.mark.parametrize("undo", ["patch", "cancel"])
def test_undoing_a_scale_up_that_never_placed_kills_a_running_task(cluster, undo, version, running, waiting):
    dcos = cluster(apps=[WEB], version=version)
    dcos.faults.never_place("/shop/web")
    deployment = dcos.scale("/shop/web", 3).json()["deploymentId"]
    if undo == "patch":
        dcos.marathon("PATCH", PATH + "?force=true", {"instances": 2})
    else:
        assert dcos.marathon("DELETE", f"/deployments/{deployment}").json()["deploymentId"] != deployment
    dcos.settle()
    assert (len(dcos.tasks()), len(dcos.get("/queue")["queue"])) == (running, waiting)


def test_a_forced_cancel_reverts_nothing(cluster):
    dcos = cluster(apps=[WEB])
    dcos.faults.never_place("/shop/web")
    deployment = dcos.scale("/shop/web", 3).json()["deploymentId"]
    assert dcos.marathon("DELETE", f"/deployments/{deployment}?force=true").status == 202
    assert dcos.marathon("DELETE", f"/deployments/{deployment}").status == 404
    dcos.faults.clear()
    dcos.settle()
    assert dcos.app("/shop/web").healthy == 3


@pytest.mark.parametrize(("forget", "left"), [(True, "a"), (False, "c")])
def test_a_failover_forgets_the_named_victim(cluster, forget, left):
    dcos = cluster(apps=[app("/web", on="a")])
    dcos.cordon("a", "b")
    dcos.scale("/web", 2)
    dcos.marathon("DELETE", f"/apps/web/tasks/{dcos.agent('a').tasks[0].id}?scale=true")
    dcos.faults.fail_over(1, forget_victims=forget)
    dcos.settle()
    assert dcos.hosts_of("/web") == [left]


def test_a_resumed_scale_up_does_not_wait_for_health(cluster):
    dcos = cluster(apps=[WEB])
    dcos.faults.never_healthy("/shop/web")
    dcos.scale("/shop/web", 3)
    assert dcos.get("/deployments")
    dcos.faults.fail_over(1)
    dcos.settle()
    assert (dcos.get("/deployments"), dcos.get(PATH)["app"]["tasksUnhealthy"]) == ([], 1)


def test_an_unknown_task_id_is_accepted_with_scale_and_changes_nothing(cluster):
    dcos = cluster(apps=[WEB, app("/idle")])
    assert "deploymentId" in dcos.marathon("DELETE", f"{PATH}/tasks/shop_web.gone?scale=true").json()
    assert dcos.marathon("DELETE", f"{PATH}/tasks/shop_web.gone").status == 404
    assert dcos.marathon("DELETE", "/apps/idle/tasks/idle.gone?scale=true").status == 404
    assert dcos.marathon("POST", "/tasks/delete?scale=true", {"ids": ["nonsense"]}).status == 400
    dcos.settle()
    assert dcos.app("/shop/web").wanted == dcos.app("/shop/web").healthy == 2


def test_a_batch_kill_scales_each_app_and_skips_unknown_ids(cluster):
    dcos = cluster(apps=[WEB, app("/api", on="ac")])
    ids = [task.id for task in dcos.agent("a").tasks]
    dcos.marathon("POST", "/tasks/delete?scale=true", {"ids": [*ids, "api.gone"]})
    assert sorted(dcos.get("/deployments")[0]["affectedApps"]) == ["/api", "/shop/web"]
    dcos.settle()
    assert (dcos.hosts_of("/shop/web"), dcos.hosts_of("/api")) == (["b"], ["c"])


@pytest.mark.parametrize(("version", "left"), [("1.13", 0), ("1.12", 1)])
def test_a_stale_task_id_kills_the_relaunched_task(cluster, version, left):
    dcos = cluster(apps=[app("/web", on="a")], version=version)
    stale = dcos.tasks()[0].id
    dcos.faults.crash(stale)
    dcos.settle()
    assert dcos.tasks()[0].id.endswith("._app.2") == (version == "1.13")
    assert dcos.get("/apps/web")["app"]["lastTaskFailure"]["taskId"] == stale
    dcos.marathon("DELETE", f"/apps/web/tasks/{stale}?scale=true")
    dcos.settle()
    assert len(dcos.tasks()) == left


def test_a_kill_without_scale_breaks_before_it_makes(cluster):
    dcos = cluster(apps=[WEB])
    victim = dcos.tasks()[0].id
    assert dcos.marathon("DELETE", f"{PATH}/tasks/{victim}?scale=true&wipe=true").status == 400
    assert dcos.marathon("DELETE", f"{PATH}/tasks/{victim}").json()["task"]["id"] == victim
    assert dcos.app("/shop/web").healthy == 1
    dcos.settle()
    assert dcos.app("/shop/web").healthy == 2


def test_a_deployment_locks_its_app_for_ever_and_force_cancels_it(cluster):
    dcos = cluster(apps=[WEB])
    dcos.faults.never_place("/shop/web")
    holder = dcos.scale("/shop/web", 3).json()["deploymentId"]
    dcos.advance(86400)
    refusal = dcos.scale("/shop/web", 4)
    assert (refusal.status, refusal.json()["deployments"]) == (409, [{"id": holder}])
    assert dcos.marathon("DELETE", PATH + "?force=false").status == 409
    forced = dcos.marathon("PATCH", PATH + "?force=true", {"instances": 4}).json()["deploymentId"]
    assert [entry["id"] for entry in dcos.get("/deployments")] == [forced]


def test_deleting_an_app_forces_by_default(cluster):
    dcos = cluster(apps=[WEB])
    dcos.faults.lock("/shop/web", 1000)
    assert dcos.marathon("DELETE", PATH).status == 200
    assert dcos.marathon("GET", PATH).json() == {"message": "App '/shop/web' does not exist"}
    dcos.settle()
    assert (dcos.apps(), dcos.tasks()) == ({}, [])


def test_too_many_deployments_look_like_a_missing_permission(cluster):
    dcos = cluster(apps=[WEB, app("/api")])
    dcos.faults.limit_deployments(1)
    dcos.faults.lock("/api", 10)
    refusal = dcos.scale("/shop/web", 3)
    assert (refusal.status, refusal.json()["message"][:37]) == (403, "Max number (1) of running deployments")
    dcos.advance(10)
    assert dcos.scale("/shop/web", 3).status == 200


def test_a_version_in_an_update_rolls_back(cluster):
    dcos = cluster(apps=[WEB])
    original = dcos.get(PATH)["app"]
    dcos.marathon("PATCH", PATH, {"env": {"A": "1"}})
    dcos.settle()
    assert dcos.marathon("PUT", PATH, original).status == 422
    assert dcos.marathon("PUT", PATH, {"version": "1999-01-01T00:00:00.000Z"}).status == 404
    assert dcos.marathon("PUT", PATH, {"version": original["version"]}).status == 200
    assert (dcos.get(PATH)["app"]["env"], len(dcos.get(PATH + "/versions")["versions"])) == ({}, 3)


def test_put_creates_a_missing_app_where_patch_does_not(cluster):
    dcos = cluster()
    definition = {"cmd": "serve", "portDefinitions": [{"port": 0}]}
    assert dcos.marathon("PATCH", "/apps/new", definition).status == 404
    assert dcos.marathon("PUT", "/apps/new", definition).status == 201
    assert dcos.get("/apps/new")["app"]["portDefinitions"] == [{"port": 10000}]
    again = dcos.marathon("POST", "/apps", {"id": "/new", **definition})
    assert (again.status, "deployments" in again.json()) == (409, False)


@pytest.mark.parametrize(
    ("strategy", "fewest", "most"), [((1, 1), 4, 8), ((1, 0), 4, 5), ((0.5, 0), 2, 4), ((0, 0), 0, 4)]
)
def test_any_other_change_restarts_every_task_by_the_upgrade_strategy(cluster, strategy, fewest, most):
    upgrade = dict(zip(("minimumHealthCapacity", "maximumOverCapacity"), strategy, strict=True))
    dcos = cluster(apps=[app("/web", on="aabc", upgradeStrategy=upgrade)])
    before, seen = {task.id for task in dcos.tasks()}, []
    dcos.subscribe(lambda event: seen.append(dcos.app("/web")))
    dcos.marathon("PATCH", "/apps/web", {"killSelection": "OLDEST_FIRST"})
    dcos.settle()
    assert (min(view.healthy for view in seen), max(len(view.tasks) for view in seen)) == (fewest, most)
    assert (seen[-1].healthy, seen[-1].deploying, before & {task.id for task in dcos.tasks()}) == (4, False, set())


def test_the_same_definition_put_back_whole_restarts_nothing(cluster):
    dcos = cluster(apps=[WEB])
    before = dcos.tasks()
    definition = {key: value for key, value in dcos.get(PATH)["app"].items() if key != "version"}
    assert dcos.marathon("PUT", PATH + "?partialUpdate=false", definition).status == 200
    dcos.settle()
    assert dcos.tasks() == before


@pytest.mark.parametrize(
    "fields",
    [
        {"labels": {"MARATHON_SINGLE_INSTANCE_APP": "true"}},
        {"container": {"type": "MESOS", "volumes": [{"containerPath": "d", "external": {"name": "v"}}]}},
    ],
)
def test_some_apps_cannot_have_a_second_instance(cluster, fields):
    refusal = cluster(apps=[app("/one", on="a", **fields)]).scale("/one", 2)
    assert (refusal.status, refusal.json()["details"][0]["path"]) == (422, "/instances")


def test_a_local_volume_stays_with_its_agent_until_it_is_wiped(cluster):
    volumes = [{"containerPath": "data", "mode": "RW", "persistent": {"size": 100}}]
    dcos = cluster(apps=[app("/db", on="a", container={"type": "MESOS", "volumes": volumes})])

    def volume_on(host):
        reserved = dcos.slave(host)["reserved_resources_full"].get("slave_public", [])
        return [resource["disk"]["persistence"]["id"] for resource in reserved if "disk" in resource]

    original = volume_on("a")
    dcos.scale("/db", 0)
    dcos.cordon("a", "b")
    dcos.scale("/db", 2)
    assert (volume_on("a"), dcos.hosts_of("/db")) == (original, ["c"])
    assert volume_on("c") not in ([], original)
    assert dcos.reasons() == {"c": ["NoCorrespondingReservationFound"]}
    dcos.operator("REACTIVATE_AGENT", "a")
    dcos.settle()
    dcos.marathon("DELETE", f"/apps/db/tasks/{dcos.agent('a').tasks[0].id}?wipe=true")
    assert volume_on("a") == []


def test_pods_have_no_patch_and_no_kill_and_scale(cluster):
    dcos = cluster(pods=[pod("/pair", on="a")])
    definition = dcos.get("/pods/pair")
    assert dcos.marathon("PATCH", "/pods/pair", {"scaling": {"instances": 2}}).status == 405
    dcos.cordon("a", "b")
    answer = dcos.marathon("PUT", "/pods/pair", definition | {"scaling": {"kind": "fixed", "instances": 2}})
    assert "deploymentId" not in answer.json()
    assert dcos.get("/deployments")[0]["id"] == answer.headers["Marathon-Deployment-Id"]
    dcos.settle()
    dcos.marathon("DELETE", f"/pods/pair::instances/{dcos.agent('a').tasks[0].id}?scale=true")
    dcos.settle()
    assert (dcos.hosts_of("/pair"), dcos.get("/pods/::status")[0]["status"]) == (["c", "c"], "STABLE")


def test_a_deployment_waits_for_readiness_and_a_kill_for_the_real_process(cluster):
    dcos = cluster(apps=[app("/web", readinessChecks=[{"name": "warm"}])])
    runtime = dcos.attach_runtime()
    dcos.scale("/web", 1)
    task = dcos.tasks()[0].id
    runtime.healthy(task)
    dcos.settle()
    results = dcos.get("/apps?embed=apps.readiness")["apps"][0]["readinessCheckResults"]
    assert (dcos.app("/web").healthy, results) == (1, [{"name": "warm", "taskId": task, "ready": False}])
    runtime.ready(task)
    dcos.settle()
    dcos.scale("/web", 0)
    assert dcos.tasks()[0].state == "TASK_KILLING"
    runtime.exited(task)
    assert dcos.tasks() == []


def test_an_owners_change_is_told_apart_from_the_clients(cluster):
    dcos = cluster(apps=[WEB])
    events = []
    dcos.subscribe(events.append)
    dcos.faults.owner_scales("/shop/web", 1)
    dcos.settle()
    assert [event.by_fault for event in events if event.task] == [True, True]
    assert dcos.app("/shop/web").intended == 1
