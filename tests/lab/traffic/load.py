"""Collects the outcome of every request that the lab's callers make, and sums them up by path."""

from __future__ import annotations

import contextlib
import json
import socket
import socketserver
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

LIGHT, FULL = 2, 12  # requests a second, from each caller to each of its targets
# By the caller's side and the side of the app that it calls.
PATHS = {
    ("outside", "kubernetes"): "1 outside to a moved app",
    ("dcos", "kubernetes"): "2 task to a moved app",
    ("kubernetes", "dcos"): "3 pod to DC/OS",
    ("kubernetes", "kubernetes"): "4 pod to a moved app",
    ("outside", "dcos"): "  outside to DC/OS",
    ("dcos", "dcos"): "  task to DC/OS",
}


class Request(NamedTuple):
    caller: str
    target: str
    started: float
    seconds: float
    succeeded: bool
    text: str  # the answer, or the error
    path: str


@dataclass
class Period:
    start: float
    end: float = float("inf")
    requests: list[Request] = field(default_factory=list)

    def where(self, wanted: Callable[[Request], bool]) -> list[Request]:
        return [request for request in self.requests if wanted(request)]


class Collector(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, address: tuple[str, int]) -> None:
        super().__init__(address, _Lines)
        self.requests: list[Request] = []
        self.answers: dict[tuple[str, str], str] = {}  # the latest, by caller and target
        self._sides: dict[str, str] = {}
        self._rate = LIGHT
        self._callers: list[socket.socket] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def stop(self) -> None:
        self.shutdown()
        self.server_close()

    def greet(self, caller: socket.socket) -> None:
        self._callers.append(caller)
        caller.sendall(f"{self._rate}\n".encode())

    def set_rate(self, rate: float) -> None:
        self._rate = rate
        for caller in self._callers:
            with contextlib.suppress(OSError):  # it has ended
                caller.sendall(f"{rate}\n".encode())

    def add(self, caller: str, target: str, started: float, seconds: float, succeeded: bool, text: str) -> None:
        """A failure counts for the side that last answered that target."""
        if succeeded:
            self._sides[target] = text.split()[0].rpartition("@")[2]
        self.answers[caller, target] = text
        path = PATHS[caller, self._sides.get(target, "dcos")]
        self.requests.append(Request(caller, target, started, seconds, succeeded, text, path))

    def since(self, moment: float) -> list[Request]:
        return [request for request in list(self.requests) if request.started >= moment]

    @contextlib.contextmanager
    def period(self, rate: float = FULL) -> Iterator[Period]:
        """Its requests are those that started within it."""
        period = Period(time.time())
        self.set_rate(rate)
        try:
            yield period
        finally:
            self.set_rate(LIGHT)
        period.end = time.time()
        time.sleep(1)
        period.requests = [request for request in self.since(period.start) if request.started < period.end]


class _Lines(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            self.server.greet(self.connection)
            for line in self.rfile:
                if line.endswith(b"\n"):
                    self.server.add(*json.loads(line))


def table(title: str, requests: Sequence[Request], row: Callable[[Request], str] = lambda each: each.path) -> str:
    rows = defaultdict(list)
    for request in requests:
        rows[row(request)].append(request)
    lines = [f"\n{title}", f"  {'':34}{'requests':>9}{'failures':>9}{'median ms':>11}{'99% ms':>9}"]
    for name, group in [*sorted(rows.items(), key=lambda item: item[0].replace("  ", "~")), ("all", requests)]:
        times = sorted(1000 * each.seconds for each in group if each.succeeded) or [float("nan")]
        failures = sum(not each.succeeded for each in group)
        lines.append(
            f"  {name:34}{len(group):9}{failures:9}{times[len(times) // 2]:11.1f}{times[len(times) * 99 // 100]:9.1f}"
        )
    return "\n".join(lines)


def failures(requests: Sequence[Request]) -> list[str]:
    """One line for each kind, with the time of its first."""
    counts, first = Counter(), {}
    for each in (request for request in requests if not request.succeeded):
        kind = f"{each.caller} to {each.target}: {each.text}"
        counts[kind] += 1
        first.setdefault(kind, time.strftime("%H:%M:%S", time.localtime(each.started)))
    return [f"{count} from {first[kind]}, {kind}" for kind, count in counts.items()]
