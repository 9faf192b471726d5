from __future__ import annotations

from itertools import chain
from typing import Any

from ..module_utils._bridge.live import Bridge
from ..module_utils._execution.journal import Journal
from ..module_utils._execution.rounds import prepare
from ..module_utils._output import write_output
from ..module_utils._wording import obstacles, path_lines, verdict
from ..plugin_utils._action import Call, ControllerAction
from ..plugin_utils._diffs import clipped
from ..plugin_utils._hooks import find_hook
from ..plugin_utils._inventory import inventory_names
from ..plugin_utils._preview import diffs


class ActionModule(ControllerAction):
    def perform(self, call: Call) -> dict[str, Any]:
        session, settings = call.session, call.settings
        if settings.run.snapshot:
            call.warn("migrate works on the live clusters, and ignores dcos2k8s_snapshot.")
        for step in ("retire", "upgrade", "join"):
            if hook := getattr(settings.run, f"{step}_tasks"):
                find_hook(step, hook, call.variables)
        outlook, steps = prepare(session)
        survey, plan = outlook.survey, outlook.plan
        agents = {**survey.cluster.agents, **{name: record.agent for name, record in survey.records.machines.items()}}
        hosts = inventory_names((agents[name] for step in steps for name in step.nodes), call.variables)
        for warning in plan.warnings[:20]:
            call.warn(warning)
        call.say("\n".join([verdict(plan), *path_lines(steps, 12 if call.check_mode else 4), *obstacles(plan)]))
        still_agents = [name for hostname, name in hosts.items() if hostname not in survey.records.machines]
        result: dict[str, Any] = {"steps": len(steps), "hosts": still_agents, "summary": plan.summary()}
        if call.check_mode:
            if call.diff:
                bridge = [{**each, "after_header": each["header"]} for each in Bridge(session, survey).preview()]
                result["diff"] = clipped(chain(bridge, diffs(call, survey, steps)))
            return {**result, "changed": bool(steps)}
        if steps:
            session.take_lease()
            write_output(survey, plan, settings, check_mode=False)
            Journal(session).start_run(outlook, steps)
        return result
