from __future__ import annotations

from typing import Any

from ..module_utils._execution.nodes import describe
from ..plugin_utils._action import Call, ControllerAction
from ..plugin_utils._inventory import agents_named


class ActionModule(ControllerAction):
    ARGUMENTS = ("agents",)

    def perform(self, call: Call) -> dict[str, Any]:
        return {"nodes": {agent.hostname: describe(agent, call.settings) for agent in agents_named(call)}}
