"""The checks and the planning that `plan` and `migrate` both start with. Nothing here changes a cluster."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from .._approval import approved_options
from .._bridge.planning import plan_with_bridges
from .._errors import ApiError, InputError
from .._facts.target import items
from .._model.cluster import Blocker, Json
from .._model.definitions import digest
from .._model.plan import Plan, Step
from .._settings.settings import Settings
from .._survey import Survey, check_names, unhealthy, without_secrets
from .._translation.api import check_priority_classes
from .._translation.result import Translation
from . import cordon
from .arrival import in_parallel, name_taken
from .session import Session

_NAMED_KINDS = ("Deployment", "StatefulSet", "DaemonSet", "CronJob", "Service")
NO_CORDON = (
    "This DC/OS has no cordon that Marathon honours, so tasks could land on an agent while it is emptied. On 1.11, add "
    "maintenance_mode to MARATHON_ENABLE_FEATURES in /var/lib/dcos/marathon/environment on each master and restart "
    "Marathon. Before 1.11, upgrade first."
)


@dataclass(frozen=True)
class Outlook:
    survey: Survey
    plan: Plan
    held: tuple[Blocker, ...]  # found by the checks here, which later rounds do not repeat


def look_ahead(survey: Survey, settings: Settings, session: Session | None = None) -> Outlook:
    """With a session, the checks that need the live clusters are made too."""
    survey, held, warnings = examine(survey, settings, session)
    plan = plan_with_bridges(survey, settings, stored_steps(survey, settings))
    if lacks_cordon(survey) and any(step.nodes for step in plan.steps):
        warnings.append(NO_CORDON)
    return Outlook(survey, replace(plan, warnings=(*plan.warnings, *warnings)), held)


def examine(
    survey: Survey, settings: Settings, session: Session | None = None
) -> tuple[Survey, tuple[Blocker, ...], list[str]]:
    """The survey with what may not move blocked, those blockers, and warnings."""
    check_names(survey, settings)
    movable = survey.movable(settings)
    warnings = []
    if "kubernetes-priorityclasses" in survey.snapshot:
        classes, pods = items(survey.snapshot, "priorityclasses"), items(survey.snapshot, "pods")
        warnings = check_priority_classes(movable, classes, pods, settings)
    half_moved = survey.records.restarts
    held = list(unhealthy(each for each in survey.cluster.workloads.values() if each.id not in half_moved))
    held += without_secrets(survey, lambda path: _is_in_store(session, path), settings)
    if session and session.has_kubernetes:
        held += _with_names_taken(session, survey, movable)
    return survey.blocking(held), tuple(held), warnings


def stored_steps(survey: Survey, settings: Settings) -> list[Step] | None:
    """The rest of an earlier run's plan, which may know a way that a new search would miss."""
    stored = survey.records.document("plan")
    if not stored or not stored["steps"] or stored["options"] != options_digest(settings):
        return None
    return [Step.from_json(step) for step in stored["steps"]]


def options_digest(settings: Settings) -> str:
    return digest(approved_options(settings))


def lacks_cordon(survey: Survey) -> bool:
    cluster = survey.everything
    known = cluster.mesos_version or cluster.marathon_version
    return bool(known) and not (cordon.can_deactivate(cluster) or cordon.honours_windows(cluster, survey.snapshot))


def try_manifests(session: Session, outlook: Outlook) -> None:
    """A server-side dry run of everything that the plan will apply, so that no refusal waits for a later step."""
    survey = outlook.survey
    namespaces = {namespace["metadata"]["name"] for namespace in items(survey.snapshot, "namespaces")}

    def refusals(translation: Translation) -> list[str]:
        found = (_refusal(session, thing, namespaces) for thing in session.renderer.objects(translation))
        return [f"  - {translation.id}: {refusal}" for refusal in found if refusal]

    names = {name for step in outlook.plan.steps for name in step.apps} - survey.records.workloads.keys()
    translations = [survey.translations[name] for name in sorted(names) if name in survey.translations]
    if lines := [line for found in in_parallel(refusals, translations) for line in found]:
        advice = "Correct the app's `patch` or your templates, or set `skip` for it in dcos2k8s_apps."
        raise InputError("\n".join(["Kubernetes refuses these manifests:", *lines[:20], advice]))


def _refusal(session: Session, thing: Json, namespaces: set[str]) -> str:
    # In a namespace that does not exist yet nothing is validated, so another stands in for it.
    elsewhere = thing["metadata"].get("namespace", "default") not in namespaces | {"default"}
    try:
        moved = {**thing, "metadata": {**thing["metadata"], "namespace": "default"}}
        session.kube.apply(moved if elsewhere else thing, dry_run=True)
    except ApiError as error:
        return "" if elsewhere and error.status in (403, 404, 409) else error.detail or str(error)
    return ""


def _is_in_store(session: Session | None, path: str) -> bool:
    return session is not None and session.dcos.secret_value(path) is not None


def _with_names_taken(session: Session, survey: Survey, translations: list[Translation]) -> Iterator[Blocker]:
    new = [translation for translation in translations if translation.id not in survey.records.workloads]
    made = {address for record in survey.records.workloads.values() for address in record.objects}
    taken = {
        (kind, namespace, thing["metadata"]["name"])
        for namespace in {translation.namespace for translation in new}
        for kind in _NAMED_KINDS
        for thing in session.kube.list(kind, namespace)
    }
    taken -= made
    for each in new:
        names: list[tuple[str, str]] = [
            (each.controller, name) for name in [schedule.name for schedule in each.schedules] or [each.name]
        ]
        names += [("Service", service.name) for service in each.services]
        for kind, name in names:
            if (kind, each.namespace, name) in taken:
                remedy = "Remove it, or give the app another `namespace` in dcos2k8s_apps."
                yield Blocker(each.kind, each.id, "name-taken", name_taken(kind, each.namespace, name), remedy)
