from __future__ import annotations

from typing import Any

from ..module_utils._execution.outlook import examine
from ..module_utils._model.plan import Step
from ..module_utils._planning.api import node_plan
from ..plugin_utils._action import Call, ControllerAction
from ..plugin_utils._planning import survey_for


class ActionModule(ControllerAction):
    ARGUMENTS = ("facts",)

    def perform(self, call: Call) -> dict[str, Any]:
        survey, session = survey_for(call)
        step = node_plan(examine(survey, call.settings, session)[0].cluster, call.settings)
        return {"empty": step is None, **(step or Step("nodePlan")).to_json()}
