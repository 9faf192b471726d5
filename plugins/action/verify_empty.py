from __future__ import annotations

from typing import Any

from ..module_utils._errors import Stopped
from ..module_utils._execution.drain import leftovers
from ..module_utils._wording import some
from ..plugin_utils._action import Call, ControllerAction
from ..plugin_utils._inventory import agents_named


class ActionModule(ControllerAction):
    ARGUMENTS = ("agents",)
    MID_RUN = True

    def perform(self, call: Call) -> dict[str, Any]:
        hosts = [agent.hostname for agent in agents_named(call)]
        # In check mode no drain has run, so an agent that is not empty proves nothing.
        if not call.check_mode and (found := leftovers(call.session, hosts)):
            raise Stopped(f"Not empty, and so left running: {some(found)}. Run the drain role, or migrate, again.")
        return {}
