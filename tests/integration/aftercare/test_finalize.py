def test_finalize_needs_confirmation_and_then_removes_definitions_and_records(operator):
    run = operator()
    run.finishes()
    run.is_refused("finalize", "3 definitions", "dcos2k8s_finalize_confirm")
    assert len(run.lab.dcos.apps()) == 2

    run.does("finalize", finalize_confirm=True, finalize_apps=["/api"])
    assert list(run.lab.dcos.apps()) == ["/web"]

    run.does("finalize", finalize_confirm=True)
    assert (run.lab.dcos.apps(), run.lab.dcos.jobs()) == ({}, {})
    assert run.lab.kube.list("ConfigMap", labels="dcos2k8s/part") == run.lab.kube.list("Lease", "dcos2k8s") == []
    assert len(run.lab.kube.list("Deployment")) == 2


def test_finalize_deletes_no_volume(operator):
    run = operator("downtime")
    run.finishes()
    run.does("finalize", finalize_confirm=True)
    (volume,) = run.lab.kube.list("PersistentVolume")
    assert volume["spec"]["persistentVolumeReclaimPolicy"] == "Retain"
    assert not [request for request in run.lab.dcos.requests if "wipe" in str(request.query)]
