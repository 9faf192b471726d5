from __future__ import annotations

from typing import Any

from ..module_utils._execution.closing import close_run
from ..plugin_utils._action import Call, ControllerAction


class ActionModule(ControllerAction):
    MID_RUN = True

    def perform(self, call: Call) -> dict[str, Any]:
        return {"progress": close_run(call.session)}
