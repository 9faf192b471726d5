from support.faults.clusters import Cluster
from support.snapshots import agent, app

NEW_IMAGE = "registry.test/web:2"


def redeploy(run, name="/web", image=NEW_IMAGE, **changes):
    container = app(name).definition["container"] | {"docker": {"image": image}}
    run.lab.dcos.faults.owner_redeploys(name, {"container": container, "instances": 2, **changes})


def web(run):
    return run.lab.kube.get("Deployment", "web", "default")["spec"]


def flagged(run):
    return [app["id"] for app in run.does("migration_status")["status"]["apps"] if app["redeployed"]]


def test_a_redeployed_app_is_flagged_and_runs_its_new_image_after_sync(operator):
    run = operator()
    run.finishes()
    assert flagged(run) == []
    redeploy(run)
    assert flagged(run) == ["/web"]
    run.is_refused("finalize", "/web", "redeployed", finalize_confirm=True)
    assert run.does("sync_apps")["synced"] == ["/web"]
    pods = run.lab.kube.list("Pod", labels="app.kubernetes.io/name=web")
    running = [pod["spec"]["containers"][0]["image"] for pod in pods if "deletionTimestamp" not in pod["metadata"]]
    assert running == [NEW_IMAGE] * 2
    assert (run.lab.dcos.app("/web").wanted, run.lab.dcos.app("/web").deploying) == (0, False)
    assert flagged(run) == []
    assert run.does("sync_apps") == {"changed": False, "synced": []}


def test_sync_keeps_a_later_scale_and_refuses_to_overwrite_a_later_image(operator):
    run = operator()
    run.finishes()
    run.lab.kube.patch("Deployment", "web", {"spec": {"replicas": 3}}, "default")
    redeploy(run)
    assert run.does("sync_apps")["synced"] == ["/web"]
    assert web(run)["replicas"] == 3

    theirs = web(run)["template"]
    theirs["spec"]["containers"][0]["image"] = "registry.test/web:hotfix"
    run.lab.kube.patch("Deployment", "web", {"spec": {"template": theirs}}, "default")
    redeploy(run, image="registry.test/web:3")
    assert "was changed on Kubernetes" in run.does("sync_apps")["msg"]
    assert web(run)["template"]["spec"]["containers"][0]["image"] == "registry.test/web:hotfix"
    assert flagged(run) == ["/web"]


def test_a_new_definition_that_fails_leaves_the_old_pods_and_the_owners_change(operator):
    run = operator()
    run.finishes()
    before = web(run)["template"]
    run.lab.kubelets.fail("/web", "no-image")
    redeploy(run)
    assert "earlier definition again" in run.does("sync_apps", ready_timeout=2)["msg"]
    assert web(run)["template"] == before
    assert run.lab.dcos.app("/web").definition["container"]["docker"]["image"] == NEW_IMAGE
    run.lab.kubelets.heal()
    assert run.does("sync_apps")["synced"] == ["/web"]


def test_sync_starts_before_it_stops_where_the_apps_own_strategy_would_not(operator):
    apart = app("/web", on="ab", constraints=[["hostname", "UNIQUE"]])
    run = operator(Cluster([agent(name) for name in "abcd"], [apart]))
    run.finishes()
    own = web(run)["strategy"]
    assert own["rollingUpdate"]["maxUnavailable"] == 1
    redeploy(run)
    assert run.does("sync_apps")["synced"] == ["/web"]
    assert (run.lab.watcher.verdict().findings, web(run)["strategy"]) == ([], own)


def test_a_job_that_is_switched_on_again_is_handed_over_again(operator):
    run = operator(must_be_silent=False)  # its owner puts the schedule on in both places
    run.finishes()
    schedule = {"id": "default", "cron": "0 4 29 2 *", "timezone": "UTC", "enabled": True, "concurrencyPolicy": "ALLOW"}
    run.lab.dcos.call("PUT", "/service/metronome/v1/jobs/report/schedules/default", schedule)
    assert run.does("sync_apps")["synced"] == ["report"]
    (cron_job,) = run.lab.kube.list("CronJob")
    assert (cron_job["spec"]["schedule"], cron_job["spec"]["suspend"]) == ("0 4 29 2 *", False)
    assert run.lab.dcos.jobs()["report"].schedules == {"default": False}
    assert flagged(run) == []
