"""Planning, as the rest of the collection uses it. Every function is pure and deterministic."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from .._errors import Stopped
from .._model.cluster import Blocker, Cluster, Json
from .._model.plan import Plan, Step
from .._settings.settings import Settings
from .build import build_problem
from .drafts import cost_of
from .greedy import greedy_app_plan, greedy_node_plan, greedy_path
from .margins import Margins
from .replay import to_stages, to_step
from .state import State
from .timeline import usage_along


def plan_migration(cluster: Cluster, settings: Settings, *, remedies: bool = True) -> Plan:
    problem = build_problem(cluster, settings)
    state = State(problem)
    stages = greedy_path(state)
    blocked = problem.blocked
    if not state.done():
        blocked += (Blocker("cluster", "cluster", "no-path-found", "No complete path was found.", "Add a node."),)
    steps = tuple(to_step(problem, stage) for stage in stages)
    return Plan("greedy", steps, not blocked, cost_of(problem, stages), 0, blocked, problem.warnings)


def node_plan(cluster: Cluster, settings: Settings) -> Step | None:
    problem = build_problem(cluster, settings)
    return next((to_step(problem, stage) for stage in greedy_node_plan(State(problem), Margins(problem))), None)


def app_plan(cluster: Cluster, settings: Settings) -> Step | None:
    problem = build_problem(cluster, settings)
    return next((to_step(problem, stage) for stage in greedy_app_plan(State(problem), Margins(problem))), None)


def continue_plan(cluster: Cluster, settings: Settings, steps: Sequence[Step], *, remedies: bool = True) -> Plan:
    return plan_migration(cluster, settings)


def plan_drain(cluster: Cluster, settings: Settings, hosts: Sequence[str]) -> Step:
    goal = dataclasses.replace(settings.planning, only_agents=tuple(hosts))
    step = node_plan(cluster, dataclasses.replace(settings, planning=goal))
    if step is None or set(step.nodes) != set(hosts):
        raise Stopped("The other agents have no room for these agents' tasks.")
    return step


def plan_deploy(cluster: Cluster, settings: Settings, apps: Sequence[str]) -> Step:
    goal = dataclasses.replace(settings.planning, only_apps=tuple(apps))
    step = app_plan(cluster, dataclasses.replace(settings, planning=goal))
    if step is None or set(step.apps) != set(apps):
        raise Stopped("The nodes have no room for these apps.")
    return step


def timeline(cluster: Cluster, settings: Settings, steps: Sequence[Step]) -> list[Json]:
    problem = build_problem(cluster, settings)
    return usage_along(problem, to_stages(problem, steps))
