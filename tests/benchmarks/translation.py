"""Times the whole `translate` playbook on 10,000 apps, one file each."""

import json
import resource
import tempfile
import time
from pathlib import Path

from support.playbooks import run_playbook

APPS = 10_000
TARGET_SECONDS = 30


def app(number):
    """A web service with a VIP, a virtual host, a password, an artifact, a health check and a constraint."""
    name = f"/team-{number % 50}/app-{number}"
    port = {"containerPort": 8080, "hostPort": 0, "name": "http", "labels": {"VIP_0": f"{name}:80"}}
    return {
        "id": name,
        "cmd": f"serve --port $PORT0 --shard {number}",
        "instances": 1 + number % 5,
        "cpus": 0.25 * (1 + number % 8),
        "mem": 256 * (1 + number % 4),
        "env": {
            **{f"SETTING_{index}": f"value {number}.{index}" for index in range(8)},
            "DB_URL": f"postgres://app:pw-{number}@db-{number}.marathon.l4lb.thisdcos.directory/shop",
        },
        "labels": {"team": f"team-{number % 50}", "HAPROXY_GROUP": "external", "HAPROXY_0_VHOST": f"app-{number}.test"},
        "networks": [{"mode": "container/bridge"}],
        "container": {"type": "DOCKER", "docker": {"image": f"registry.test/app:{number}"}, "portMappings": [port]},
        "fetch": [{"uri": f"https://files.test/{number}/config.tgz"}],
        "healthChecks": [{"protocol": "MESOS_HTTP", "path": "/up", "intervalSeconds": 5}],
        "constraints": [["hostname", "UNIQUE"]],
    }


def run():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "apps").mkdir()
        for number in range(APPS):
            (folder / "apps" / f"{number}.json").write_text(json.dumps(app(number)))
        started, cpu_before = time.monotonic(), _cpu_seconds()
        run_playbook("translate", folder, variables={"dcos2k8s_definitions": "apps"}).succeeded()
        seconds, cpu = time.monotonic() - started, _cpu_seconds() - cpu_before
        written = len(list(folder.glob("dcos2k8s-output/manifests/default/*.yml")))
    print(f"translate: {written:,} manifests in {seconds:.1f} s ({cpu:.1f} s of CPU); the target is {TARGET_SECONDS} s")


def _cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    run()
