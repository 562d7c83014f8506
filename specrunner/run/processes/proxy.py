"""A proxy that lets nothing through, for child processes where the kernel cannot stop them."""

import base64
import re
import socket
import threading
from contextlib import suppress

from specrunner.harness.errors import refused_connection
from specrunner.worker.attempts import note_attempt


def start_proxy(scratch: str) -> int:
    """Gives its port on loopback. A worker's children give its process id as their user name."""
    server = socket.create_server(("127.0.0.1", 0))

    def serve() -> None:
        while True:
            with suppress(OSError, ValueError), server.accept()[0] as client:
                client.settimeout(1)
                _refuse(client, scratch)

    threading.Thread(target=serve, daemon=True).start()
    return int(server.getsockname()[1])


def _refuse(client: socket.socket, scratch: str) -> None:
    head = client.recv(65536).decode("latin-1")
    target = re.match(r"\w+ (?:\w+://)?(?:[^@/\s]*@)?([^/\s]+)", head)
    user = re.search(r"(?im)^proxy-authorization: basic (\S+)", head)
    if target and user:
        note_attempt(scratch, int(base64.b64decode(user[1]).partition(b":")[0]), refused_connection(target[1]))
    status = "403 Refused by specrunner" if user else "407 Proxy Authentication Required\r\nProxy-Authenticate: Basic"
    client.sendall(f"HTTP/1.1 {status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n".encode())
