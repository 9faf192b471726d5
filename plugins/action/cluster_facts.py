from __future__ import annotations

from typing import Any

from ..module_utils._facts.gather import gather_with
from ..module_utils._facts.reader import count, read_cluster
from ..module_utils._facts.redaction import redact
from ..plugin_utils._action import Call, ControllerAction


class ActionModule(ControllerAction):
    def perform(self, call: Call) -> dict[str, Any]:
        snapshot = gather_with(call.settings, call.warn)
        return {"facts": redact(snapshot), "counts": count(read_cluster(snapshot))}
