"""Karmada's workloads, named and labelled as each of its three installers does it."""

NAMESPACE = "karmada-system"
DEFAULT = "system-node-critical"
PROGRAMS = {
    "etcd.local": "etcd",
    "karmadaAPIServer": "karmada-apiserver",
    "karmadaAggregatedAPIServer": "karmada-aggregated-apiserver",
    "kubeControllerManager": "kube-controller-manager",
    "karmadaControllerManager": "karmada-controller-manager",
    "karmadaScheduler": "karmada-scheduler",
    "karmadaWebhook": "karmada-webhook",
    "karmadaMetricsAdapter": "karmada-metrics-adapter",
    "karmadaDescheduler": "karmada-descheduler",
    "karmadaSearch": "karmada-search",
}
OPT_IN = ("karmadaDescheduler", "karmadaSearch")
_ADD_ONS = (*OPT_IN, "karmadaMetricsAdapter")


def workload(name, program, labels, pod_labels=None, annotations=None, namespace=NAMESPACE):
    pod_labels = pod_labels or labels
    image = "registry.test/" + {"karmada-apiserver": "kube-apiserver"}.get(program, program) + ":1"
    return {
        "apiVersion": "apps/v1",
        "kind": "StatefulSet" if program == "etcd" else "Deployment",
        "metadata": {"name": name, "namespace": namespace, "labels": labels, "annotations": annotations or {}},
        "spec": {
            "selector": {"matchLabels": pod_labels},
            "template": {
                "metadata": {"labels": pod_labels},
                "spec": {"containers": [{"name": "main", "image": image}]},
            },
        },
    }


def by_karmadactl():
    def labels(key, program):
        return {"app": program} if key in _ADD_ONS else {"karmada.io/bootstrapping": "app-defaults"}

    return {
        key: workload(program, program, labels(key, program), {"app": program}) for key, program in PROGRAMS.items()
    }


def by_helm(release="prod", own_labels=False, annotated=True, namespace=NAMESPACE):
    annotations = {"meta.helm.sh/release-name": release} if annotated else {}
    return {
        key: workload(
            program if program == "etcd" else f"{release}-{program.removeprefix('karmada-')}",
            program,
            {"part": key} if own_labels else {"app": program},
            annotations=annotations,
            namespace=namespace,
        )
        for key, program in PROGRAMS.items()
    }


def by_operator(name="demo"):
    workloads = {}
    for key, program in PROGRAMS.items():
        labels = {"app.kubernetes.io/name": program, "app.kubernetes.io/instance": name}
        own = {**labels, "app.kubernetes.io/managed-by": "karmada-operator"}
        if key not in OPT_IN:
            workloads[key] = workload(f"{name}-karmada-{program.removeprefix('karmada-')}", program, own, labels)
    return workloads


def resource(name="demo", **spec):
    metadata = {"name": name, "namespace": NAMESPACE}
    if "components" in spec:
        spec["components"] = {"etcd": {"local": {}}, **spec["components"]}  # the CRD demands it
    return {"apiVersion": "operator.karmada.io/v1alpha1", "kind": "Karmada", "metadata": metadata, "spec": spec}


def bystanders():
    return [
        workload("karmada-scheduler-estimator-eu", "karmada-scheduler-estimator", {"cluster": "eu"}),
        workload("karmada-operator", "karmada-operator", {"app": "karmada-operator"}),
        workload("shop-search", "search", {"app": "search"}),
        workload("etcd", "etcd", {"app": "etcd"}, namespace="default"),
    ]
