from __future__ import annotations

from ..module_utils._hosts.unjoin import unjoin
from ..plugin_utils._host import HostStep


class ActionModule(HostStep):
    step = staticmethod(unjoin)
