"""What the cordon, drain and deploy modules do: the step under way, or one made for the agents or apps named."""

from __future__ import annotations

from collections.abc import Sequence

from .._errors import InputError, Stopped
from .._model.plan import Step
from .._planning.api import plan_deploy, plan_drain
from .._survey import Survey
from .._wording import some, step_line
from .deploy import Deployment
from .drain import cordon_step, drain_step
from .journal import Journal
from .outlook import NO_CORDON, examine, lacks_cordon
from .recovery import reopen_idle_agents
from .rounds import recovered_survey, survey_now
from .session import Session

_ATTEMPTS = 5


def cordon_current(session: Session) -> None:
    session.take_lease()
    cordon_step(session, survey_now(session), Journal(session).current_step("nodePlan"))


def cordon_named(session: Session, hosts: Sequence[str]) -> bool:
    """Whether any was still open."""
    survey = _survey_alone(session)
    _require_cordon(survey)
    if not session.check_mode:
        cordon_step(session, survey, Step("nodePlan", tuple(hosts)))
    return any(not survey.everything.agents[name].cordoned for name in hosts if name in survey.everything.agents)


def drain_current(session: Session) -> tuple[Step | None, list[str]]:
    """The step if its agents are now empty, and the images that they should pull as soon as they have joined."""
    session.take_lease()
    journal, survey = Journal(session), survey_now(session)
    step = journal.current_step("nodePlan")
    emptied, restarts = _drain(session, survey, step)
    if restarts or not emptied:
        journal.note(restarts=journal.run.get("restarts", 0) + restarts, outcome="" if emptied else "put-off")
    stopped = [survey.everything.workloads[name] for name in step.stop_first if name in survey.everything.workloads]
    translations = survey.translating(stopped, session.settings).translations
    return step if emptied else None, [image for each in stopped for image in translations[each.id].images]


def drain_named(session: Session, hosts: Sequence[str]) -> bool:
    """Whether there was anything to do."""
    for _attempt in range(_ATTEMPTS):
        survey = _survey_alone(session)
        _require_cordon(survey)
        machines = survey.records.machines
        left = [name for name in hosts if name not in machines or machines[name].state == "cordoned"]
        if not left:
            return False
        step = plan_drain(survey.cluster, session.settings, left)
        session.say(step_line(step))
        if session.check_mode or _drain(session, survey, step)[0]:
            return session.check_mode or session.changed
    reopen_idle_agents(session)
    raise Stopped(f"Tasks kept landing elsewhere than planned, and {some(hosts)} is not empty. Run this again.")


def deploy_current(session: Session) -> None:
    session.take_lease()
    journal = Journal(session)
    step = journal.current_step("appPlan")
    as_planned = Deployment(session, survey_now(session).blocking(journal.held), step).run()
    journal.note(outcome="done" if as_planned else "put-off")


def deploy_named(session: Session, apps: Sequence[str]) -> tuple[Survey, Step | None]:
    """The step that was made, or that would be in check mode."""
    session.kube.version()
    survey = _survey_alone(session)
    known, records = survey.everything.workloads, survey.records.workloads
    names = [name if name in known else f"/{name.removeprefix('/')}" for name in apps]
    if unknown := [name for name in names if name not in known and name not in records]:
        raise InputError(f"DC/OS has no app, pod or job {unknown[0]}. Check the id.")
    left = [name for name in names if name not in records or records[name].state != "moved"]
    if not left:
        return survey, None
    step = plan_deploy(survey.cluster, session.settings, left)
    session.say(step_line(step))
    if not session.check_mode and not Deployment(session, survey, step).run():
        raise Stopped("An app was changed on DC/OS meanwhile, and stays there. Run this again to move it as it is now.")
    return survey, step


def _survey_alone(session: Session) -> Survey:
    session.take_lease()
    return examine(recovered_survey(session), session.settings, session)[0]


def _require_cordon(survey: Survey) -> None:
    if lacks_cordon(survey):
        raise Stopped(f"{NO_CORDON} Nothing was changed.")


def _drain(session: Session, survey: Survey, step: Step) -> tuple[bool, int]:
    try:
        return drain_step(session, survey, step)
    except Stopped:
        # A stopped run must not leave DC/OS without room.
        reopen_idle_agents(session)
        raise
