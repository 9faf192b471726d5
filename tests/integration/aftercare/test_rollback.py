import re
from pathlib import Path

import pytest
import yaml

from support.faults.clusters import CLUSTERS, Cluster
from support.snapshots import agent, app


def owners(run):
    return {app["id"]: app["owner"] for app in run.does("migration_status")["status"]["apps"]}


@pytest.mark.parametrize("cluster", CLUSTERS)
def test_a_full_rollback_restores_every_kind_of_workload(operator, cluster):
    run = operator(cluster)
    before = run.dcos_side()
    run.finishes()
    run.does("rollback", rollback_all=True)
    assert run.dcos_side() == before, run.story
    assert run.kubernetes_side() == []


def test_a_cluster_that_is_too_tight_for_any_other_way_goes_back_the_way_it_came(operator):
    apps = [
        app("/web", on="abcd", constraints=[["hostname", "MAX_PER", "2"]]),
        app("/api", on="abc", cpus=0.5),
        app("/cache", on="cd", constraints=[["hostname", "UNIQUE"]]),
    ]
    run = operator(Cluster([agent(name) for name in "abcd"], apps))
    before = run.dcos_side()
    run.finishes()
    run.does("rollback", rollback_all=True)
    assert "within DC/OS, to make room" in run.story
    assert run.dcos_side() == before, run.story


def test_where_a_window_is_the_cordon_it_is_lifted_too(operator):
    run = operator("three agents", version="1.13")
    before = run.dcos_side()
    run.finishes()
    run.does("rollback", rollback_all=True)
    assert run.dcos_side() == before, run.story


def test_one_app_goes_back_and_can_be_migrated_again(operator):
    run = operator("three agents")
    run.does("migrate", max_steps=2, only_apps=["/api"])
    assert owners(run) == {"/api": "kubernetes", "/web": "dcos"}
    run.does("rollback", rollback_apps=["api"])
    assert owners(run) == {"/api": "dcos", "/web": "dcos"}
    assert run.lab.dcos.app("/api").healthy == 3
    run.finishes()


def test_one_node_goes_back_while_its_pods_move_to_the_others(operator):
    run = operator("three agents")
    run.finishes()
    pods = run.lab.kube.list("Pod")
    busiest = max("abc", key=[pod["spec"]["nodeName"] for pod in pods].count)
    run.does("rollback", rollback_nodes=[busiest])
    assert run.lab.dcos.agent(busiest).state == "up"
    assert set(owners(run).values()) == {"kubernetes"}
    now = run.lab.kube.list("Pod")
    assert len(now) == len(pods)
    assert all(pod["metadata"]["ownerReferences"] and pod["spec"]["nodeName"] != busiest for pod in now)


def test_an_app_with_no_agent_to_go_back_to_is_refused(operator):
    run = operator()
    run.finishes()
    written = len(run.wire.writes)
    run.is_refused("rollback", "no way back", "dcos2k8s_rollback_nodes", rollback_apps=["/web"])
    run.is_refused("rollback", "Say what to take back")
    run.is_refused("rollback", "/wbe", "no such app", rollback_apps=["/wbe"])
    assert len(run.wire.writes) == written


def test_a_change_made_on_kubernetes_is_not_lost_without_consent(operator):
    run = operator()
    run.finishes()
    run.lab.kube.patch("Deployment", "web", {"spec": {"minReadySeconds": 1}}, "default")
    run.is_refused("rollback", "/web", "changed-on-kubernetes", rollback_all=True)
    run.does("rollback", rollback_all=True, discard_changes=["/web"])
    assert run.lab.dcos.app("/web").healthy == 2


def test_an_app_that_does_not_start_on_dcos_stays_on_kubernetes(operator):
    run = operator("three agents")
    run.does("migrate", only_apps=["/api"])
    run.lab.dcos.faults.never_healthy("/api")
    run.is_refused("rollback", "/api", "stays on Kubernetes", rollback_apps=["/api"], ready_timeout=1.5)
    assert owners(run)["/api"] == "kubernetes"
    assert run.lab.dcos.app("/api").wanted == 0


def test_the_documented_account_can_do_it_all(operator):
    run = operator()
    kube, plane = run.lab.kube, run.lab.control_plane
    plane.ensure_namespace("dcos2k8s")
    for thing in yaml.safe_load_all((Path(__file__).parents[3] / "docs" / "rbac.yml").read_text()):
        if thing["kind"] != "Namespace":
            path = "/api/v1/namespaces/dcos2k8s" if thing["apiVersion"] == "v1" else f"/apis/{thing['apiVersion']}"
            kube.request("POST", f"{path}/{thing['kind'].lower()}s", thing)
    token = kube.request("POST", "/api/v1/namespaces/dcos2k8s/serviceaccounts/migration/token", {})["status"]["token"]
    account = {"kubeconfig": "", "kube_host": plane.url, "kube_api_key": token, "kube_ca_cert": str(plane.ca_file)}

    run.finishes(**account)
    run.does("migration_status", **account)
    run.does("rollback", rollback_all=True, **account)

    assert run.kubernetes_side() == []
    assert not [write for write in plane.writes() if write.user == "operator"]


def test_a_rollback_that_is_killed_after_each_new_kind_of_write_still_ends_as_it_should(operator):
    run = operator("three agents")
    before = run.dcos_side()
    run.finishes()
    seen = set()

    def is_new(write):
        kind = re.sub(r"[ :/]\w(\b|$)|web|api|-[0-9a-f-]+", "", write.label)
        return kind not in seen and not seen.add(kind)

    for _kill in range(40):
        run.wire.disarm()
        run.wire.trap("after", is_new, run.wire.kill)
        if (ending := run.play("rollback", rollback_all=True)).how != "killed":
            break
    assert ending.how == "finished", run.story
    assert len(seen) > 10
    assert run.dcos_side() == before, run.story
    assert run.kubernetes_side() == []
