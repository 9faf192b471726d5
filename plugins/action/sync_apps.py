from __future__ import annotations

from typing import Any

from ..module_utils._aftercare.sync import carry_over, prepare, redeployed
from ..module_utils._errors import ApiError, Stopped
from ..module_utils._execution.rounds import recovered_survey, survey_now
from ..plugin_utils._action import Call, ControllerAction
from ..plugin_utils._diffs import clipped


class ActionModule(ControllerAction):
    def perform(self, call: Call) -> dict[str, Any]:
        session = call.session
        session.kube.version()
        survey = survey_now(session)
        if redeployed(session, survey) or any(record.resync for record in survey.records.workloads.values()):
            session.take_lease()
            survey = recovered_survey(session)
        synced, failures, diff = [], [], []
        for workload in redeployed(session, survey):
            try:
                arrival = prepare(session, survey, workload)
                if not call.check_mode:
                    carry_over(session, survey, arrival)
            except (ApiError, Stopped) as error:
                failures.append(f"{workload.id} was not synced. {error}")
                continue
            synced.append(workload.id)
            diff.append(
                {"before": "", "after": session.renderer.text(arrival.translation), "after_header": workload.id}
            )
            call.say(f"{workload.id} {'would run' if call.check_mode else 'runs'} its new definition on Kubernetes.")
        if not call.check_mode:
            session.lease.release()
        if not synced and not failures:
            call.say("No app that has moved was changed on DC/OS.")
        result = {
            "changed": session.changed or bool(synced),
            "synced": synced,
            **({"diff": clipped(diff)} if call.diff else {}),
        }
        return {**result, "failed": True, "msg": "\n".join(failures)} if failures else result
