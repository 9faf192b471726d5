"""One attempt at a plan: a schedule followed under the real rules, as far as they allow."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain

from .budget import Budget
from .deploying import Deployer
from .draining import Drainer
from .packing import Scale
from .problem import Stage
from .repacking import Repacker
from .schedule import Schedule
from .state import State
from .tactics import Tactics

_MOST_FAILURES = 12  # agents that cannot be drained, in a row, before a nodePlan gives up on further ones


class Rollout:
    """Changes `state`. What misses its round goes in a later one, and rounds are added while any makes progress."""

    def __init__(
        self,
        state: State,
        earlier: Sequence[Sequence[Stage]],
        schedule: Schedule,
        tactics: Tactics,
        scale: Scale,
        budget: Budget,
    ) -> None:
        self._state, self._tactics, self._scale, self._budget = state, tactics, scale, budget
        own = schedule._replace(agents=schedule.agents[:], apps=schedule.apps[:])
        self._rounds = [list(stages) for stages in earlier]
        self._repacker = Repacker(state, [*chain(*earlier)], scale, budget)
        self.deployer = Deployer(state, own, tactics, self._repacker, scale, budget)

    def run(self) -> list[list[Stage]]:
        """The steps of each round, the earlier ones included."""
        state, deployer = self._state, self.deployer
        now = 0
        while not state.done():
            stages = [] if state.stranded() else self._node_plan(now)
            stages += self._app_plan(now)
            if not stages and now > 0:
                stages = self._way_out(now)
                if not stages:
                    break
            self._rounds += [stages] * bool(stages)
            now += 2
        deployer.release()
        return [[self._repacker.corrected(stage) for stage in stages] for stages in self._rounds]

    def _app_plan(self, now: int, in_pieces: bool = False) -> list[Stage]:
        stages = [] if self._state.done() else self.deployer.app_plan(now + 1, in_pieces)
        self._repacker.record(stages)
        return stages

    def _way_out(self, now: int) -> list[Stage]:
        """Nothing that is due can go: take any agent, then use the held room, and at last split an app."""
        deployer, state = self.deployer, self._state
        if not state.stranded() and (stages := self._node_plan(now, any_agent=True)):
            return stages + self._app_plan(now)
        if deployer.release() and (stages := self._app_plan(now)):
            return stages
        return self._app_plan(now, in_pieces=True) if self._tactics.pieces else []

    def _node_plan(self, now: int, any_agent: bool = False) -> list[Stage]:
        state, slots, dcos = self._state, self.deployer.schedule.agents, self._state.dcos
        agents = state.agents_to_convert()
        if not any(state.pending):
            now = max(slots)
        due = [m for m in agents if slots[m] <= now]
        drainer = Drainer(
            state, self.deployer.schedule, () if any_agent else due, self._tactics, self._scale, self._budget
        )

        def largest_task(m: int) -> float:
            return max((self._scale.size(dcos, a) for a in dcos.tasks[m]), default=float("inf"))

        missed, failures = 0.0, 0
        for m in sorted(due, key=lambda m: (slots[m], -largest_task(m))):
            if (failures < _MOST_FAILURES * 4 or not dcos.tasks[m]) and drainer.drain(m):
                continue
            failures += 1
            missed += dcos.rooms[m].free.millicpus

        failures = 0
        others = [m for m in agents if slots[m] > now and (missed or any_agent or not dcos.tasks[m])]
        for m in sorted(others, key=lambda m: (bool(dcos.tasks[m]), slots[m], len(dcos.tasks[m]))):
            wanted = missed > 0 or (any_agent and not drainer.draft.entries)
            if not (wanted and failures < _MOST_FAILURES * (1 + 3 * any_agent)) and (
                dcos.tasks[m] or not self._tactics.take_empty
            ):
                continue
            if drainer.drain(m):
                missed -= dcos.rooms[m].free.millicpus
            else:
                failures += 1
        draft = drainer.draft
        if self._tactics.full_steps and draft.size < len(draft.entries) < len(agents):
            draft.keep_first(len(draft.entries) - len(draft.entries) % draft.size)
        stages = draft.close()
        self._repacker.record(stages)
        return stages
