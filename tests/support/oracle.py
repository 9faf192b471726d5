"""The cheapest complete plan of a tiny cluster, by exhaustive search. It shares nothing with the planner.

Every single action is an edge: restart any task on any other agent, convert an empty agent, or move a whole app onto
any choice of nodes. A step is paid for whenever the kind of action changes.
"""

import heapq
import math
import random
from itertools import combinations_with_replacement

from benchmarks.clusters import Host, Service

STEP, RESTART = 10, 1
RESERVED = (500, 1024)


def tiny_cluster(seed):
    """Up to 5 agents and 10 tasks, with no agent empty, so that the first step needs a restart."""
    rng = random.Random(seed)
    hosts = [
        Host(f"127.3.0.{n + 1}", cpus := rng.choice((4, 4, 6, 8)), cpus * rng.choice((2048, 4096)))
        for n in range(rng.choice((3, 4, 4, 5)))
    ]
    free = {host.name: [host.cpus, host.mem] for host in hosts}
    services, count = [], rng.randint(len(hosts) + 1, 10)
    unspent = rng.uniform(0.46, 0.58) * sum(host.cpus for host in hosts)
    for _ in range(40):
        cpus = rng.choice((0.5, 1, 1, 1.5, 1.5, 2, 2, 2.5, 3))
        service = Service(f"/app-{len(services)}", cpus, cpus * rng.choice((1024, 2048, 3072)), [])
        service.constraints += [["hostname", "UNIQUE"]] * (rng.random() < 0.3)
        for _ in range(rng.choice((1, 1, 1, 2, 2))):
            fitting = [
                host
                for host in hosts
                if free[host.name][0] >= cpus and free[host.name][1] >= service.mem
                if not (service.constraints and host.name in service.hosts)
            ]
            if fitting and count and unspent >= cpus:
                name = rng.choice([host for host in fitting if free[host.name][0] == host.cpus] or fitting).name
                free[name] = [free[name][0] - cpus, free[name][1] - service.mem]
                service.hosts.append(name)
                count, unspent = count - 1, unspent - cpus
        services += [service] * bool(service.hosts)
    return hosts, services


def optimum(hosts, services, most_states):
    """Infinite if there is no complete plan. None if it takes more than `most_states` to tell."""
    return _Search(hosts, services).run(most_states)


class _Search:
    """A state is the agents of each app's tasks, each node's free room (None while an agent), and the open step."""

    def __init__(self, hosts, services):
        self.sizes = [(round(host.cpus * 1000), host.mem) for host in hosts]
        self.needs = [(round(service.cpus * 1000), service.mem) for service in services]
        self.unique = [bool(service.constraints) for service in services]
        names = [host.name for host in hosts]
        self.start = tuple(tuple(sorted(map(names.index, service.hosts))) for service in services)

    def run(self, most_states):
        start = (self.start, (None,) * len(self.sizes), "none")
        costs, queue, pushes = {start: 0}, [(0, 0, 0, start)], 0
        while queue:
            _, _, cost, state = heapq.heappop(queue)
            if None not in state[1]:
                return cost
            if len(costs) > most_states:
                return None
            if cost > costs[state]:
                continue
            for price, following in self.edges(*state):
                if cost + price < costs.get(following, math.inf):
                    costs[following], pushes = cost + price, pushes - 1
                    heapq.heappush(
                        queue, (cost + price + STEP * self.steps_ahead(*following), pushes, cost + price, following)
                    )
        return math.inf

    def steps_ahead(self, tasks, nodes, step):
        """No appPlan moves more CPU than is free on both sides together, and a nodePlan comes after each."""
        load = sum(cpu * len(agents) for (cpu, _), agents in zip(self.needs, tasks, strict=True))
        on_nodes = sum(room[0] for room in nodes if room)
        spare = on_nodes + sum(size[0] for size, room in zip(self.sizes, nodes, strict=True) if not room) - load
        if step == "deployed":
            return 1 + 2 * math.ceil(max(0, load - on_nodes) / max(1, spare - RESERVED[0]))
        return 2 * math.ceil(load / max(1, spare - RESERVED[0] * (step != "converted"))) + (step == "none")

    def edges(self, tasks, nodes, step):
        free = {m: list(size) for m, size in enumerate(self.sizes) if nodes[m] is None}
        for (cpu, mem), agents in zip(self.needs, tasks, strict=True):
            for m in agents:
                free[m][0] -= cpu
                free[m][1] -= mem
        opening = 0 if step in ("restarting", "converted") else STEP
        for m, room in free.items():
            if tuple(room) == self.sizes[m]:
                joined = (room[0] - RESERVED[0], room[1] - RESERVED[1])
                yield opening, (tasks, _with(nodes, m, joined), "converted")
        for a, agents in enumerate(tasks):
            cpu, mem = self.needs[a]
            for m, room in free.items():
                if cpu <= room[0] and mem <= room[1] and not (self.unique[a] and m in agents):
                    for at in (at for at, source in enumerate(agents) if source != m):
                        yield (
                            opening + RESTART,
                            (_with(tasks, a, tuple(sorted(_with(agents, at, m)))), nodes, "restarting"),
                        )
            if agents and step != "restarting":
                for after in self.placements(a, len(agents), nodes):
                    yield STEP * (step != "deployed"), (_with(tasks, a, ()), after, "deployed")

    def placements(self, a, count, nodes):
        cpu, mem = self.needs[a]
        for chosen in combinations_with_replacement([m for m, room in enumerate(nodes) if room], count):
            after = tuple(
                room and (room[0] - cpu * chosen.count(m), room[1] - mem * chosen.count(m))
                for m, room in enumerate(nodes)
            )
            if all(min(after[m]) >= 0 for m in chosen) and not (self.unique[a] and len(set(chosen)) < count):
                yield after


def _with(items, index, item):
    return (*items[:index], item, *items[index + 1 :])
