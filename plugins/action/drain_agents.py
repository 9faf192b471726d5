from __future__ import annotations

from typing import Any

from ..module_utils._execution.nodes import describe
from ..module_utils._execution.steps import drain_current, drain_named
from ..plugin_utils._action import Call, ControllerAction
from ..plugin_utils._inventory import agents_named, inventory_names

# Past this the result would not fit in a Tower event, and each host asks for its own description.
_MOST_DESCRIBED = 500


class ActionModule(ControllerAction):
    ARGUMENTS = ("agents",)
    MID_RUN = True

    def perform(self, call: Call) -> dict[str, Any]:
        if call.names("agents"):
            hostnames = [agent.hostname for agent in agents_named(call)]
            return {"changed": drain_named(call.session, hostnames), "agents": hostnames}
        step, images = drain_current(call.session)
        machines = call.session.ledger.records.machines
        agents = [machines[name].agent for name in step.nodes if name in machines] if step else []
        hosts = inventory_names(agents, call.variables)
        nodes = {hosts[agent.hostname]: describe(agent, call.settings, images) for agent in agents[:_MOST_DESCRIBED]}
        return {"agents": list(hosts), "hosts": list(hosts.values()), "nodes": nodes}
