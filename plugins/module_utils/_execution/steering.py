"""Makes Marathon place a task on a chosen agent, by closing all the others for a moment."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable, Mapping

from .._survey import Survey
from . import cordon
from .marathon import Marathon
from .session import Session

_LIMIT = cordon.STEERING_SECONDS * 0.75
_OTHERS_MAY_WAIT = 2


class Steering:
    """A context, which ends with every agent open again. `ours` are the apps that are about to be scaled."""

    def __init__(self, session: Session, survey: Survey, ours: Iterable[str]) -> None:
        self._session = session
        self._cluster = survey.everything
        self._marathon = Marathon(session)
        self._possible = cordon.honours_windows(survey.everything, survey.snapshot)
        self._waiting_anyway = {*self._marathon.waiting(), *ours}
        self._waiting_since: dict[str, float] = {}

    def __enter__(self) -> Steering:
        return self

    def __exit__(self, *_exception: object) -> None:
        if self._possible:
            cordon.stop_steering(self._session)

    def towards(self, target: str) -> None:
        if self._possible:
            cordon.steer(self._session, [agent for name, agent in self._cluster.agents.items() if name != target])

    def lands_on(self, target: str, earlier_tasks: Mapping[str, Collection[str]]) -> bool:
        """Whether each of these apps gets a new task there. It gives way to any other app that needs room."""
        hosts: dict[str, str] = {}
        for _waited in self._session.polls(min(_LIMIT, self._session.settings.run.placement_timeout)):
            for name in earlier_tasks.keys() - hosts.keys():
                app = self._marathon.look(name, self._cluster.workloads[name].kind)
                if app and (new := [copy for copy in app.copies if copy.id not in earlier_tasks[name]]):
                    hosts[name] = new[-1].host
                elif not app or len(app.copies) >= app.instances:  # its owner has scaled it down: none will come
                    return False
            if self._someone_is_kept_waiting():
                return False
            if len(hosts) == len(earlier_tasks):
                return set(hosts.values()) <= {target}
        return False

    def _someone_is_kept_waiting(self) -> bool:
        if not self._possible:
            return False
        now, waiting = time.monotonic(), self._marathon.waiting().keys() - self._waiting_anyway
        self._waiting_since = {name: self._waiting_since.get(name, now) for name in waiting}
        return any(now - since > _OTHERS_MAY_WAIT for since in self._waiting_since.values())
