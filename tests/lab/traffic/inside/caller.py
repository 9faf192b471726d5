"""Steady load on each of TARGETS, for at most LIFETIME seconds.

The COLLECTOR sets the rate and gets every outcome, and the load ends when it does.
"""

import json
import os
import random
import signal
import socket
import threading
import time

import client

SIDE = os.environ.get("SIDE") or ("kubernetes" if "KUBERNETES_SERVICE_HOST" in os.environ else "dcos")
CLIENTS = 2  # for each target, so that one slow answer does not pause the load


class Load:
    def __init__(self):
        host, port = os.environ["COLLECTOR"].split(":")
        self.collector = socket.create_connection((host, int(port)))
        self.orders = self.collector.makefile()
        self.rate = float(self.orders.readline())
        self.end = time.monotonic() + float(os.environ["LIFETIME"])
        self.lock = threading.Lock()

    def stop(self, *_signal):
        self.end = 0

    def follow_orders(self):
        try:
            for line in self.orders:
                self.rate = float(line)
        finally:
            self.stop()

    def call(self, target):
        due = time.monotonic() + random.random()
        while (due := max(due + CLIENTS / self.rate, time.monotonic())) < self.end:
            time.sleep(max(0, due - time.monotonic()))
            started = time.time()
            try:
                outcome = [True, client.get(target)]
            except OSError as error:
                outcome = [False, str(error)]
            line = json.dumps([SIDE, target, started, time.time() - started, *outcome])
            with self.lock:
                self.collector.sendall(f"{line}\n".encode())


def main():
    load = Load()
    signal.signal(signal.SIGTERM, load.stop)
    threading.Thread(target=load.follow_orders, daemon=True).start()
    clients = [threading.Thread(target=load.call, args=[each]) for each in os.environ["TARGETS"].split() * CLIENTS]
    for thread in clients:
        thread.start()
    for thread in clients:
        thread.join()


if __name__ == "__main__":
    main()
