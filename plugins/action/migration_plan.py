from __future__ import annotations

from typing import Any

from ..module_utils._approval import fingerprint
from ..module_utils._execution.outlook import look_ahead
from ..module_utils._output import output_folder, write_output
from ..module_utils._settings.schema import FLAG
from ..module_utils._wording import obstacles, path_lines, verdict
from ..plugin_utils._action import Call, ControllerAction
from ..plugin_utils._planning import survey_for

# Past this, the plan would not fit in a Tower event.
_MOST_ENTRIES = 4000


class ActionModule(ControllerAction):
    ARGUMENTS = ("facts", "write_output")

    def perform(self, call: Call) -> dict[str, Any]:
        survey, session = survey_for(call)
        outlook = look_ahead(survey, call.settings, session)
        plan = outlook.plan
        for warning in plan.warnings[:20]:
            call.warn(warning)
        call.say("\n".join([verdict(plan), *path_lines(plan.steps), *obstacles(plan)]))
        result: dict[str, Any] = {"summary": plan.summary(), "fingerprint": fingerprint(survey, call.settings)}
        if FLAG.read(call.arguments.get("write_output", False), "write_output"):
            result["changed"] = write_output(outlook.survey, plan, call.settings, call.check_mode)
            result["output"] = str(output_folder(call.settings))
            written = "Check mode wrote nothing to" if call.check_mode else "The plan, manifests and report.html are in"
            call.say(f"{written} {result['output']}")
        entries = 5 * len(plan.blocked) + sum(len(step.moves) + len(step.nodes) + len(step.apps) for step in plan.steps)
        if "output" not in result or entries <= _MOST_ENTRIES:
            result["plan"] = plan.to_json()
        return result
