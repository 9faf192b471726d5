"""Clusters with many features at once go over and come back."""

import pytest

from support.aftercare import Operator
from support.faults.mixed import mixed_cluster


@pytest.mark.sample(1)
@pytest.mark.parametrize("seed", range(24))
def test_a_mixed_cluster_migrates_as_planned_and_rolls_back(small_lab, tmp_path, monkeypatch, seed):
    case = Operator(small_lab(mixed_cluster(seed), seed=seed), tmp_path, monkeypatch)
    before = case.dcos_side()
    case.finishes()
    assert "not as planned" not in case.story, case.story
    case.does("rollback", rollback_all=True)
    assert case.dcos_side() == before, case.story
