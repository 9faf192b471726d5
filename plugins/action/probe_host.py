from __future__ import annotations

from typing import Any

from ..module_utils._hosts.preflight import probe
from ..plugin_utils._action import Call
from ..plugin_utils._host import RemoteAction


class ActionModule(RemoteAction):
    def perform(self, call: Call) -> dict[str, Any]:
        with self.remote(call) as remote:
            return {"probe": probe(call.session, remote).to_json()}
