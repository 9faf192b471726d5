"""Headless Chromium, driven over its DevTools pipe, so that a browser test needs nothing but the browser."""

import itertools
import json
import os
import shutil
import socket
import subprocess

import pytest

_QUIET = "--disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
_TIMEOUT = 120


class Browser:
    def __init__(self, profile):
        program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
        if not program:
            pytest.skip("needs chromium on PATH")
        options = [
            "--headless",
            "--disable-gpu",
            "--remote-debugging-pipe",
            f"--user-data-dir={profile}",
            *_QUIET.split(),
        ]
        options += ["--host-resolver-rules=MAP * ~NOTFOUND", *["--no-sandbox"] * (os.geteuid() == 0)]
        self._pipe, theirs = socket.socketpair()
        self._pipe.settimeout(_TIMEOUT)
        with theirs:
            # Chromium reads commands from descriptor 3 and answers on 4.
            command = ["sh", "-c", 'exec "$@" 3<&0 4>&0 </dev/null', "sh", program, *options]
            self._process = subprocess.Popen(
                command, stdin=theirs, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
        self._buffer, self._ids, self._session = b"", itertools.count(1), {}
        self.events = []

    def __enter__(self):
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")
        return self

    def __exit__(self, *exception):
        self._pipe.close()  # which ends it
        try:
            self._process.wait(_TIMEOUT)
        finally:
            self._process.kill()

    def open(self, path, width=1280, height=800):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.events.append(self._receive())

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def call(self, method, **params):
        command = {"id": next(self._ids), "method": method, "params": params, **self._session}
        self._pipe.sendall(json.dumps(command).encode() + b"\0")
        while (message := self._receive()).get("id") != command["id"]:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def _receive(self):
        while b"\0" not in self._buffer:
            chunk = self._pipe.recv(2**20)
            assert chunk, "Chromium has ended."
            self._buffer += chunk
        message, _end, self._buffer = self._buffer.partition(b"\0")
        return json.loads(message)
