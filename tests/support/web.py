"""A loopback HTTP server that answers as a test says, for the answers that no sound server gives on demand."""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

HANG_UP = "hang up"


class Received(NamedTuple):
    method: str
    path: str
    headers: Any
    body: bytes


class Reply(NamedTuple):
    status: int = 200
    body: Any = ""  # text and bytes go as they are, anything else as JSON
    headers: Any = ()


class Server(ThreadingHTTPServer):
    """Gives the `replies` in turn, and the last from then on. Each is a Reply, HANG_UP or a function of the request."""

    def __init__(self, *replies, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.replies = list(replies)
        self.received = []
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        # A proxy's health check ends with a reset, which is not worth a traceback.
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        request = Received(
            self.command, self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0))
        )
        self.server.received.append(request)
        replies = self.server.replies
        reply = replies.pop(0) if len(replies) > 1 else replies[0]
        reply = reply(request) if callable(reply) else reply
        if reply == HANG_UP:
            return
        is_json = not isinstance(reply.body, (str, bytes))
        body = json.dumps(reply.body) if is_json else reply.body
        body = body.encode() if isinstance(body, str) else body
        headers = {"Content-Type": "application/json" if is_json else "text/html", "Content-Length": len(body)}
        self.send_response_only(reply.status)
        for name, value in {**headers, **dict(reply.headers)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer


def closed_url():
    """An address on loopback where nothing listens."""
    with Server() as server:
        return server.url
