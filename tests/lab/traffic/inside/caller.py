"""Steady load on each of TARGETS, for at most LIFETIME seconds.

The COLLECTOR sets the rate and gets every outcome, and the load ends when it does.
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
        with lock:
            collector.sendall(f"{line}\n".encode())

    def follow_orders():
        try:
            for line in orders:
                rates.append(float(line))
        finally:
            stopping.set()

    targets = {target: threading.Semaphore(_MOST_OPEN) for target in os.environ["TARGETS"].split()}
    orders = collector.makefile()
    rates = [float(orders.readline())]
    threading.Thread(target=follow_orders, daemon=True).start()
    due = time.monotonic()
    end = due + float(os.environ["LIFETIME"])
    while due < end:
        for target, slots in targets.items():
            due = max(due + 1 / rates[-1] / len(targets), time.monotonic() - 1)
            if stopping.wait(max(0, due - time.monotonic())):
                return
            if slots.acquire(blocking=False):
                threading.Thread(target=call, args=[target, slots]).start()


if __name__ == "__main__":
    main()
