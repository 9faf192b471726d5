"""A service of the chain. It says who it is and on which side, followed by what the NEXT service says.

After SIGTERM it serves on for LAME_DUCK seconds, then stops listening, finishes its open requests and ends.
"""

import os
import signal
import socket
import threading
import time

import client

SIDE = "kubernetes" if "KUBERNETES_SERVICE_HOST" in os.environ else "dcos"


def answer(connection):
    with connection:
        try:
            connection.settimeout(client.TIMEOUT)
            request = connection.makefile("rb")
            first = request.readline()
            while request.readline().strip():
                pass
            status, body = "200 OK", f"{os.environ['NAME']}@{SIDE}"
            if os.environ.get("NEXT") and first.startswith(b"GET / "):
                try:
                    body += f" {client.get(os.environ['NEXT'])}"
                except OSError as error:
                    status, body = "502 Bad Gateway", f"{body}: {error}"
            connection.sendall(f"HTTP/1.0 {status}\r\nContent-Length: {len(body) + 1}\r\n\r\n{body}\n".encode())
        except OSError:
            pass  # a health check that only connects


def main():
    end = [float("inf")]
    signal.signal(signal.SIGTERM, lambda *_: end.append(time.monotonic() + float(os.environ.get("LAME_DUCK", 0))))
    with socket.create_server(("", int(os.environ["PORT0"])), backlog=512) as listener:
        listener.settimeout(0.05)
        while time.monotonic() < min(end):
            try:
                connection, _peer = listener.accept()
            except TimeoutError:
                continue
            threading.Thread(target=answer, args=[connection]).start()


if __name__ == "__main__":
    main()
