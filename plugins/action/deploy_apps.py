from __future__ import annotations

from typing import Any

from ..module_utils._execution.steps import deploy_current, deploy_named
from ..plugin_utils._action import Call, ControllerAction
from ..plugin_utils._diffs import clipped
from ..plugin_utils._preview import diffs


class ActionModule(ControllerAction):
    ARGUMENTS = ("ids",)
    MID_RUN = True

    def perform(self, call: Call) -> dict[str, Any]:
        if not (ids := call.names("ids")):
            deploy_current(call.session)
            return {}
        survey, step = deploy_named(call.session, ids)
        shown = {"diff": clipped(diffs(call, survey, [step]))} if step and call.diff else {}
        return {"changed": step is not None, **shown}
