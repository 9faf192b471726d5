"""appPlans that follow a schedule, and room held on nodes for the apps that would find none later."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Sequence

from .budget import Budget
from .drafts import Draft, hand_over, start_app_plan
from .margins import Margins
from .packing import Packer, Scale
from .problem import Stage
from .repacking import Repacker
from .schedule import NEVER, Schedule
from .state import State
from .tactics import Tactics

_FAILED_REPACKS = 6  # in one appPlan, before it stops trying


class Deployer:
    """Builds the appPlans of one attempt. Room that it holds is a pod that is counted on its node early."""

    def __init__(
        self, state: State, schedule: Schedule, tactics: Tactics, repacker: Repacker, scale: Scale, budget: Budget
    ) -> None:
        self._state, self.schedule, self._tactics, self._scale, self._budget = state, schedule, tactics, scale, budget
        self._apps, self._nodes = state.problem.apps, state.kubernetes
        self._repacker, self._repacks_left = repacker, 0
        self._margins = Margins(state.problem)
        self.held: dict[int, list[int]] = {}

    def _packer(self, machines: Sequence[int]) -> Packer:
        return Packer(self._nodes, machines, self._scale, self._tactics.snug, self._budget)

    def _width(self, a: int) -> int:
        return math.ceil(len(self._state.dcos.hosts[a]) / max(1, self._nodes.needs[a].per_host))

    def hold(self, a: int, targets: Sequence[int]) -> bool:
        """Hold exactly these places, if they are all free."""
        mark = self._state.mark()
        for m in targets:
            if self._nodes.refusal(a, m):
                self._state.undo(mark)
                return False
            self._state.put(self._nodes, a, m)
        self.held[a] = list(targets)
        return True

    def hold_for_awkward_apps(self, troubled: Collection[int]) -> None:
        """Wide, huge or choosy apps get their nodes first, those that join last if possible."""
        state, schedule, nodes = self._state, self.schedule, self._nodes
        by_slot = defaultdict(list)
        for m in (*nodes.members(), *state.agents_to_convert()):
            by_slot[max(0, schedule.agents[m])].append(m)
        waiting = [a for a in state.pending_apps() if state.dcos.hosts[a] and a not in self.held]
        for a in waiting:
            if self._apps[a].rides:
                self.hold(a, state.dcos.hosts[a])
        sizes = sorted(nodes.rooms[m].free for machines in by_slot.values() for m in machines)
        if not sizes or state.problem.apps_optional:
            return
        usual = sizes[len(sizes) // 2]
        open_share = {allowed: allowed.count(1) / len(sizes) for allowed in {nodes.needs[a].allowed for a in waiting}}

        crowding = {}

        def awkwardness(a: int) -> float:
            need = nodes.needs[a]
            choice = len(by_slot.get(schedule.apps[a] - 1, ())) * min(1.0, open_share[need.allowed])
            bulk = max(need.cpu / max(1, usual.millicpus), need.mem / max(1, usual.mem))
            wide = self._width(a) > 1 or open_share[need.allowed] < 0.5
            crowding[a] = self._width(a) / max(0.5, choice) * wide
            share_of_round = bulk * len(state.dcos.hosts[a]) / max(0.5, choice)
            return max(
                self._width(a) / max(0.5, choice) * wide,
                bulk / self._tactics.hold_bulk * self._tactics.hold_from,
                share_of_round * min(1.0, 6 * bulk),
            )

        rated = {a: awkwardness(a) for a in waiting if not self._apps[a].rides}
        awkward = [a for a, rating in rated.items() if rating > self._tactics.hold_from or a in troubled]
        tiers = {slot: self._packer(machines) for slot, machines in sorted(by_slot.items(), reverse=True)}
        self._budget.spend(2 * len(rated))
        for a in sorted(awkward, key=lambda a: -self._scale.size(nodes, a) * max(1, 4 * crowding[a])):
            for slot in range(schedule.apps[a], 2 * schedule.rounds, 2):
                if targets := self._place(a, [packer for joins, packer in tiers.items() if joins < slot]):
                    self.held[a], schedule.apps[a] = targets, slot
                    break

    def release(self) -> bool:
        """Give up all held room but that of apps that go with their machines. True if there was any."""
        released = [a for a in self.held if not self._apps[a].rides]
        for a in released:
            self._let_go(a)
        return bool(released)

    def _let_go(self, a: int) -> list[int]:
        targets = self.held.pop(a, [])
        for m in targets:
            self._state.take(self._nodes, a, m)
        return targets

    def _place(self, a: int, packers: Sequence[Packer], at_least: int | None = None, repack: bool = False) -> list[int]:
        """Put an app's pods on the first groups that have room: all of them, or `at_least` so many, or none."""
        state, wanted = self._state, len(self._state.dcos.hosts[a])
        mark, targets = state.mark(), list[int]()
        for packer in packers:
            while len(targets) < wanted and (m := packer.choose(a)) is not None:
                state.put(self._nodes, a, m)
                targets.append(m)
        while repack and len(targets) < wanted and self._repacks_left > 0:
            if (m := self._repacker.make_room(a)) is None:
                self._repacks_left -= 1
                break
            state.put(self._nodes, a, m)
            targets.append(m)
        if len(targets) < (wanted if at_least is None else at_least):
            state.undo(mark)
            return []
        return targets

    def app_plan(self, now: int, in_pieces: bool = False) -> list[Stage]:
        held, self._repacks_left = dict(self.held), _FAILED_REPACKS
        draft = self._draft(now)
        if in_pieces:
            self._move_a_piece(draft)
        if draft.size < len(draft.entries) and any(self._state.pending) and self._tactics.full_steps:
            draft.keep_first(len(draft.entries) - len(draft.entries) % draft.size)
        stages = draft.close()
        self.held.update((a, held[a]) for a in held if self._state.pending[a] and not self._apps[a].rides)
        return stages

    def _draft(self, now: int) -> Draft:
        state, apps, nodes = self._state, self._apps, self._nodes
        for a in state.stranded():
            self._let_go(a)
        draft = start_app_plan(state, self._margins)
        if not any(nodes.member):
            return draft
        waiting = sorted((a for a in state.pending_apps() if not apps[a].rides), key=self._priorities(now).__getitem__)
        self._budget.spend(len(waiting) * 3 + len(nodes.member) / 4)
        while ready := [a for a in waiting if state.may_move(a)]:
            tried = set(ready)
            waiting = [a for a in waiting if a not in tried]
            self._deploy_some(draft, ready, now)
        return draft

    def _priorities(self, now: int) -> dict[int, tuple[int, float]]:
        """The overdue come first; then, round by round, those that spare most restarts for the room they take."""
        state, schedule, scale = self._state, self.schedule, self._scale
        ranks = {}
        for a in state.pending_apps():
            hosts, size = state.dcos.hosts[a], scale.size(self._nodes, a) + 0.01
            due = max(now, schedule.apps[a]) if hosts else 0
            if due > now + 4:
                ranks[a] = (due, -size)
            elif self._tactics.bulky_first:
                ranks[a] = (due, -size * self._width(a))
            else:
                spared = sum(1 / max(1, schedule.agents[m] - now) for m in hosts)
                ranks[a] = (due, -spared / (size * len(hosts) or 1))
            if hosts and self._apps[a].restart != "overlap":
                ranks[a] = (due, -math.inf)
        for a in sorted((a for a in ranks if self._apps[a].after), key=lambda a: -self._apps[a].depth):
            for other in self._apps[a].after:
                if other in ranks:
                    ranks[other] = min(ranks[other], ranks[a])
        for a, (due, _) in ranks.items():
            if due <= now:
                schedule.apps[a] = min(schedule.apps[a], now)
        return ranks

    def _deploy_some(self, draft: Draft, ready: list[int], now: int) -> None:
        """Choose by priority what the free room should hold, pack that largest first, and fill up with the rest."""
        state, nodes, scale, slots = self._state, self._nodes, self._scale, self.schedule.apps
        for a in ready:
            if not state.dcos.hosts[a]:
                hand_over(draft, a, [], state.mark())
        packer = self._packer(nodes.members())
        for a in ready:
            if a in self.held and (slots[a] <= now or all(nodes.member[m] for m in self.held[a])):
                self._deploy_held(draft, a, packer)
        ready = [a for a in ready if state.dcos.hosts[a] and a not in self.held]
        if state.problem.apps_optional:
            ready = [
                a for a in ready if any(self.schedule.agents[m] < NEVER for m in state.dcos.hosts[a]) or slots[a] <= now
            ]
        packer = self._packer(nodes.members())
        cpu, mem = self._usable(packer)
        chosen, rest = [], []
        for a in ready:
            count, need = len(state.dcos.hosts[a]), nodes.needs[a]
            if slots[a] <= now and count * need.cpu <= cpu and count * need.mem <= mem:
                cpu, mem = cpu - count * need.cpu, mem - count * need.mem
                chosen.append(a)
            else:
                rest.append(a)
        narrow = len(packer.machines) / 4
        chosen.sort(key=lambda a: -scale.size(nodes, a) * max(1, self._width(a) / max(1, narrow)))
        self._deploy_each(draft, chosen, packer, now)
        self._deploy_each(draft, rest, self._packer(packer.machines), now)

    def _usable(self, packer: Packer) -> tuple[float, float]:
        nodes, share = self._nodes, self._state.problem.settings.headroom
        total_cpu, total_mem = nodes.total() if share else (0, 0)
        return (
            sum(nodes.cpu[m] for m in packer.machines) - share * total_cpu,
            sum(nodes.mem[m] for m in packer.machines) - share * total_mem,
        )

    def _deploy_each(self, draft: Draft, apps: list[int], packer: Packer, now: int) -> None:
        state, nodes = self._state, self._nodes
        cpu, mem = self._usable(packer)
        homeless: list[tuple[int, float, bytes]] = []  # sizes for which no node had any room
        for a in apps:
            count, need, mark = len(state.dcos.hosts[a]), nodes.needs[a], state.mark()
            overdue = self.schedule.apps[a] <= now
            fits = count * need.cpu <= cpu and count * need.mem <= mem
            if (
                fits
                and not overdue
                and any(c <= need.cpu and m <= need.mem and allowed is need.allowed for c, m, allowed in homeless)
            ):
                fits = False
            if fits and (targets := self._place(a, [packer], repack=overdue)) and hand_over(draft, a, targets, mark):
                cpu, mem = cpu - count * need.cpu, mem - count * need.mem
                continue
            if fits and count == 1 and len(homeless) < 16 and not (need.disk or need.gpus or need.ports or need.spread):
                homeless += [(need.cpu, need.mem, need.allowed)] * (not draft.breach)

    def _deploy_held(self, draft: Draft, a: int, packer: Packer) -> None:
        state, nodes, mark = self._state, self._nodes, self._state.mark()
        held = self.held[a]
        if all(nodes.member[m] for m in held):
            targets = held
        else:
            for m in held:
                state.take(nodes, a, m)
            spare = [m for m in held if nodes.member[m]]
            targets = self._place(a, [self._packer(spare), packer], repack=True)
        if targets and hand_over(draft, a, targets, mark):
            del self.held[a]
        else:
            state.undo(mark)

    def _move_a_piece(self, draft: Draft) -> None:
        """Move what fits of the app that gains most by it, from the agents that go first."""
        state, nodes = self._state, self._nodes
        packer = self._packer(nodes.members())
        taken = {entry.subject for entry in draft.entries}
        gains = {}
        for a in state.pending_apps():
            if len(state.dcos.hosts[a]) > 1 and state.may_move(a) and not (self._apps[a].stops_first or a in self.held):
                mark = state.mark()
                gains[a] = len(self._place(a, [packer], at_least=1)) * self._scale.size(nodes, a)
                state.undo(mark)
        for a in sorted((a for a in gains if gains[a] and a not in taken), key=lambda a: -gains[a]):
            mark = state.mark()
            sources = sorted(state.dcos.hosts[a], key=self.schedule.agents.__getitem__)
            if hand_over(draft, a, self._place(a, [packer], at_least=1), mark, sources):
                return
