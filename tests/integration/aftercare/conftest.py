import pytest

from support.aftercare import Operator
from support.faults.clusters import CLUSTERS, PACE


@pytest.fixture
def operator(make_lab, tmp_path_factory, monkeypatch):
    """Starts a lab, and returns what runs the roles in it."""

    def start(cluster="apps", **options):
        chosen = CLUSTERS[cluster] if isinstance(cluster, str) else cluster
        lab = make_lab(chosen.snapshot(tmp_path_factory.mktemp("snapshot")), chosen.variables, **PACE, **options)
        return Operator(lab, tmp_path_factory.mktemp("runs"), monkeypatch)

    return start
