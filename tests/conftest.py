"""Fixtures for tests that need the lab. Each pytest worker has one control plane, started on first use."""

import pytest

from lab.kube.control_plane import ControlPlane


def pytest_addoption(parser):
    parser.addoption("--whole-sweep", action="store_true", help="run every case of the fault sweep, not a sample")


@pytest.fixture(scope="session")
def control_plane(tmp_path_factory):
    """The real API server and controllers. Every lab resets it, so keep nothing in it from one module to the next."""
    with ControlPlane(tmp_path_factory.mktemp("control-plane")) as started:
        yield started
