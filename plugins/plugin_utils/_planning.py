"""What the planning modules share: where their facts come from."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ..module_utils._errors import InputError
from ..module_utils._execution.session import Session
from ..module_utils._facts.snapshot import read_snapshot
from ..module_utils._survey import Survey, take_survey
from ._action import Call


def survey_for(call: Call) -> tuple[Survey, Session | None]:
    """From the argument `facts`, else a snapshot, else the live clusters, in which case the session comes too."""
    if (facts := call.arguments.get("facts")) is not None:
        if not isinstance(facts, Mapping):
            raise InputError("`facts` must be what the module cluster_facts returned as `facts`.")
        return take_survey(dict(facts), call.settings), None
    if folder := call.settings.run.snapshot:
        return take_survey(read_snapshot(Path(folder).expanduser()), call.settings), None
    if not call.session.has_kubernetes:
        call.warn("No Kubernetes cluster is configured, so this plan starts with an empty target.")
    return take_survey(call.session.gather(), call.settings), call.session
