"""Nothing is dropped without a word, and nothing crashes."""

import copy
import json
import random

import pytest

from support.definitions import EVERY_FIELD, places, spoiled
from support.translation import docker_app, translated

USERS_KEYS = ("env", "environment", "labels", "secrets", "versionInfo")


@pytest.mark.parametrize(("kind", "definition"), EVERY_FIELD)
def test_an_unknown_key_is_reported_at_any_depth(kind, definition):
    assert not [note for note in translated(definition).translation.notes if "not known" in note.message]
    changed = copy.deepcopy(definition)
    inner = [holder[key] for holder, key in places(changed) if isinstance(holder[key], dict) and key not in USERS_KEYS]
    for number, holder in enumerate([changed, *inner]):
        holder[f"surprise{number}"] = 1
    fields = {
        note.field.rpartition(".")[2] for note in translated(changed).translation.notes if note.level == "warning"
    }
    assert fields >= {f"surprise{number}" for number in range(len(inner) + 1)}


def test_a_misspelt_key_gets_a_suggestion():
    assert "'forcePullImage'" in translated(docker_app({"forcePulImage": True})).notes("container.docker.forcePulImage")


def test_an_id_that_dcos_would_refuse_gets_a_warning():
    assert translated(docker_app(id="/Web ")).notes("id", "warning")
    assert not translated(docker_app(id="/shop/web-1.0")).notes("id")


def test_empty_values_count_as_absent():
    empty = {"cmd": "", "args": [], "env": None, "constraints": [], "user": None, "uris": [], "executor": ""}
    assert translated(docker_app(**empty)).text == translated(docker_app()).text


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"cpus": "many"}, "cpus"),
        ({"instances": -1}, "instances"),
        ({"instances": 1.5}, "instances"),
        ({"env": ["A=b"]}, "env"),
        ({"env": {"A": {"secret": "nowhere"}}}, "env.A"),
        ({"cmd": "a\0b"}, "cmd"),
        ({"ports": [70000]}, "ports[0]"),
        ({"constraints": [["rack", "NEAR"]]}, "constraints[0]"),
        ({"constraints": [["rack", "MAX_PER", "x"]]}, "constraints[0]"),
        ({"healthChecks": [{"portIndex": 3}]}, "healthChecks[0]"),
        ({"container": {"volumes": [{"containerPath": "/", "hostPath": "/srv"}]}}, "container.volumes[0]"),
    ],
)
def test_a_malformed_field_blocks_and_is_named(fields, field):
    result = translated(docker_app(**fields))
    assert result.reason == "invalid-definition"
    assert result.notes(field, "blocker")


def test_an_oversized_definition_is_blocked():
    assert translated(docker_app(cmd="x" * 1_000_001)).reason == "too-large"
    assert translated(docker_app(ports=[0] * 70_000)).reason == "too-large"


@pytest.mark.parametrize(("kind", "definition"), EVERY_FIELD)
def test_spoiled_definitions_are_translated_or_blocked(kind, definition):
    rng = random.Random(1)
    outcomes = set()
    for _attempt in range(250):
        result = translated(spoiled(definition, rng), kind=kind)
        outcomes.add(result.translation.status)
        assert json.dumps(result.translation.notes, ensure_ascii=False).encode()
        assert result.translation.blocker.remedy if result.reason else result.pod["containers"]
    assert outcomes == {"translated", "blocked"}
