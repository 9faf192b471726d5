from __future__ import annotations

from typing import Any

from ..module_utils._execution.steps import cordon_current, cordon_named
from ..plugin_utils._action import Call, ControllerAction
from ..plugin_utils._inventory import agents_named


class ActionModule(ControllerAction):
    ARGUMENTS = ("agents",)
    MID_RUN = True

    def perform(self, call: Call) -> dict[str, Any]:
        if call.names("agents"):
            return {"changed": cordon_named(call.session, [agent.hostname for agent in agents_named(call)])}
        cordon_current(call.session)
        return {}
