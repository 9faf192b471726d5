from __future__ import annotations

from typing import Any

from ..module_utils._execution.journal import Journal
from ..module_utils._execution.rounds import next_step
from ..plugin_utils._action import Call, ControllerAction


class ActionModule(ControllerAction):
    MID_RUN = True

    def perform(self, call: Call) -> dict[str, Any]:
        step, left = (None, 0) if call.check_mode else next_step(call.session)
        if step and (most := call.settings.run.max_steps):
            left = max(1, min(left, most - Journal(call.session).run["steps"]))
        return {"kind": step.kind if step else "none", "left": left}
