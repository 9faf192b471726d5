"""One HTTP request on a new connection, tried once. A target is `host:port`, `host:port@Host`, or an SRV name."""

import random
import socket
import struct
import time

TIMEOUT = 10
_SRV = 33
_answers = {}  # by SRV name: when they expire, and the hosts and ports


def get(target):
    """The body. Anything but a whole answer with status 200 raises OSError."""
    address, _at, host_header = target.partition("@")
    host, _colon, port = address.partition(":")
    if not port:
        host, port = random.choice(_services(host))
    # Only the first address: trying the next would be a retry.
    found = socket.getaddrinfo(host, int(port), type=socket.SOCK_STREAM)
    with socket.socket(found[0][0]) as connection:
        connection.settimeout(TIMEOUT)
        connection.connect(found[0][4])
        connection.sendall(f"GET / HTTP/1.0\r\nHost: {host_header or host}\r\n\r\n".encode())
        answer = connection.makefile("rb").read().decode()
    head, _blank, body = answer.partition("\r\n\r\n")
    if head.split(" ")[1:2] != ["200"] or not body.endswith("\n"):
        raise OSError(f"{head.splitlines()[0]} {body[:120].strip()}" if head else "empty answer")
    return body.strip()


def _services(name):
    """Kept for the whole TTL, as the strictest cache would."""
    expires, found = _answers.get(name, (0, ()))
    if time.monotonic() >= expires:
        records = _ask(name)
        if not records:
            raise OSError(f"no SRV record for {name}")
        found = [(host, port) for _ttl, host, port in records]
        _answers[name] = time.monotonic() + records[0][0], found
    return found


def _ask(name):
    with open("/etc/resolv.conf") as settings:  # noqa: PTH123 (the image has no pathlib)
        server = next(line.split()[1] for line in settings if line.startswith("nameserver"))
    question = b"".join(bytes([len(part)]) + part.encode() for part in name.split(".")) + struct.pack(
        "!BHH", 0, _SRV, 1
    )
    with socket.socket(type=socket.SOCK_DGRAM) as connection:
        connection.settimeout(TIMEOUT)
        connection.sendto(struct.pack("!6H", random.getrandbits(16), 0x100, 1, 0, 0, 0) + question, (server, 53))
        message = connection.recv(4096)
    position, records = 12 + len(question), []
    for _answer in range(struct.unpack_from("!H", message, 6)[0]):
        position = _name(message, position)[1]
        _kind, _class, ttl, size, _priority, _weight, port = struct.unpack_from("!HHIHHHH", message, position)
        records.append((ttl, _name(message, position + 16)[0], port))
        position += 10 + size
    return records


def _name(message, position):
    """The name at this position, and where it ends."""
    size = message[position]
    if size >= 0xC0:
        return _name(message, struct.unpack_from("!H", message, position)[0] & 0x3FFF)[0], position + 2
    if not size:
        return "", position + 1
    rest, end = _name(message, position + 1 + size)
    return f"{message[position + 1 : position + 1 + size].decode()}.{rest}".rstrip("."), end
