"""Steady load on each of TARGETS, RATE requests a second each, for at most LIFETIME seconds.

Every outcome goes to the COLLECTOR, and the load ends when that does.
"""

import json
import os
import signal
import socket
import threading
import time

import client

SIDE = os.environ.get("SIDE") or ("kubernetes" if "KUBERNETES_SERVICE_HOST" in os.environ else "dcos")
_MOST_OPEN = 20  # for each target


def main():
    host, port = os.environ["COLLECTOR"].split(":")
    collector, lock, stopping = socket.create_connection((host, int(port))), threading.Lock(), threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())

    def call(target, slots):
        started = time.time()
        try:
            outcome = [True, client.get(target)]
        except OSError as error:
            outcome = [False, str(error)]
        slots.release()
        line = json.dumps([SIDE, target, started, time.time() - started, *outcome])
        try:
            with lock:
                collector.sendall(f"{line}\n".encode())
        except OSError:
            stopping.set()

    targets = {target: threading.Semaphore(_MOST_OPEN) for target in os.environ["TARGETS"].split()}
    pause = 1 / float(os.environ["RATE"]) / len(targets)
    due = time.monotonic()
    end = due + float(os.environ["LIFETIME"])
    while due < end:
        for target, slots in targets.items():
            due = max(due + pause, time.monotonic() - 1)
            if stopping.wait(max(0, due - time.monotonic())):
                return
            if slots.acquire(blocking=False):
                threading.Thread(target=call, args=[target, slots]).start()


if __name__ == "__main__":
    main()
