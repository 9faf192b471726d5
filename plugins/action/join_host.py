from __future__ import annotations

from ..module_utils._hosts.join import join
from ..plugin_utils._host import HostStep


class ActionModule(HostStep):
    step = staticmethod(join)
