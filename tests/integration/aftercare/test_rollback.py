import pytest

from support.faults.clusters import CLUSTERS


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
