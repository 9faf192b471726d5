"""One traffic lab for all the tests, which run in order: each starts where the one before it ended."""

import pytest

from lab.traffic.lab import TrafficLab


@pytest.fixture(scope="session")
def lab():
    with TrafficLab() as started:
        yield started
