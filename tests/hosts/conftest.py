"""The host lab needs root, and a machine that can isolate it. Where it refuses, these tests fail with its reason."""

import pytest


def pytest_runtest_makereport(item, call):
    if call.excinfo and item.get_closest_marker("prerequisite"):
        item.parent.first_failure = getattr(item.parent, "first_failure", item.name)


def pytest_runtest_setup(item):
    if failure := getattr(item.parent, "first_failure", ""):
        pytest.skip(f"it builds on {failure}, which failed")


def pytest_configure(config):
    config.addinivalue_line("markers", "prerequisite: the module's later tests go on from where this one ends")
