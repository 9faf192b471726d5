"""The host lab needs root, and a machine that can isolate it. Where it refuses, these tests fail with its reason."""

import pytest


def pytest_runtest_makereport(item, call):
    if call.excinfo and item.get_closest_marker("in_order"):
        item.parent.first_failure = getattr(item.parent, "first_failure", item.name)


def pytest_runtest_setup(item):
    if failure := getattr(item.parent, "first_failure", ""):
        pytest.skip(f"it builds on {failure}, which failed")


def pytest_configure(config):
    config.addinivalue_line("markers", "in_order: each test of the module goes on from where the one before it ended")
