from __future__ import annotations

from typing import Any

from ..module_utils._aftercare.finalize import finalize_machines
from ..plugin_utils._action import Call, ControllerAction


class ActionModule(ControllerAction):
    ARGUMENTS = ("purged",)
    MID_RUN = True

    def perform(self, call: Call) -> dict[str, Any]:
        if not call.check_mode and call.session.ledger.records.entries:
            finalize_machines(call.session, call.names("purged"))
        return {}
