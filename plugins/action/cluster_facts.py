from __future__ import annotations

from typing import Any

from ..module_utils._facts.reader import read_cluster, tally
from ..module_utils._facts.redaction import redact
from ..plugin_utils._action import Call, ControllerAction


class ActionModule(ControllerAction):
    def perform(self, call: Call) -> dict[str, Any]:
        snapshot = call.session.gather()
        return {"facts": redact(snapshot), "counts": tally(read_cluster(snapshot))}
