"""Python's http.client, and with it urllib, urllib3, requests, botocore and httplib2.

What a connection sends is held back until it asks for the answer. Only then is it known whether a socket is needed.
"""

import http.client
import io
import socket
from contextlib import closing, suppress
from typing import Any

from specrunner.harness import session
from specrunner.harness.traffic import Incoming, Outgoing
from specrunner.intercept.http import routing

_HELD, _GOES_OUT = "_specrunner_held", "_specrunner_goes_out"
_CONTINUE = b"HTTP/1.1 100 Continue\r\n\r\n"


class _Socket:
    """Stands in for a connection's socket. Until it has an answer, it tells a client that asks to send its body."""

    def __init__(self, answer: bytes = _CONTINUE, breaks_with: BaseException | None = None) -> None:
        self._answer, self._breaks_with = answer, breaks_with
        self._ready: socket.socket | None = None

    def makefile(self, *args: Any) -> io.BytesIO:
        return _Reader(self._answer, self._breaks_with)

    def fileno(self) -> int:
        if not self._ready:
            self._ready, other = socket.socketpair()
            other.close()
        return self._ready.fileno()

    def close(self, *args: Any) -> None:
        if self._ready:
            self._ready.close()

    def settimeout(self, *args: Any) -> None:
        pass

    setsockopt = shutdown = settimeout


class _Reader(io.BytesIO):
    """An answer that may break off."""

    def __init__(self, answer: bytes, breaks_with: BaseException | None) -> None:
        super().__init__(answer)
        self._breaks_with = breaks_with

    def readline(self, size: int | None = -1, /) -> bytes:
        if not (line := super().readline(size)) and self._breaks_with:
            raise self._breaks_with
        return line


def connect_later(original: Any, connection: Any) -> None:
    """For libraries that connect before they say what they want."""
    if hasattr(connection, _GOES_OUT) or not routing.is_watched():
        original(connection)
    else:
        connection.sock, connection.is_verified = _Socket(), True


def connect(original: Any, connection: Any) -> None:
    """Code that calls this itself may only want to know whether a service is there."""
    if (running := session.running) and (running.plan.http_mocks or running.replayed_http):
        connect_later(original, connection)
    else:
        original(connection)


def put_request(original: Any, connection: Any, /, *args: Any, **kwargs: Any) -> None:
    original(connection, *args, **kwargs)
    vars(connection)[_HELD] = io.BytesIO() if routing.is_watched() else None


def send(original: Any, connection: Any, data: Any) -> None:
    if (held := vars(connection).get(_HELD)) is None:
        return original(connection, data)  # type: ignore[no-any-return]
    real, connection.sock = connection.sock, _Collector(held)
    try:
        original(connection, data)
    finally:
        connection.sock = real or _Socket()
    return None


class _Collector:
    """Takes what http.client would write to a socket."""

    def __init__(self, held: io.BytesIO) -> None:
        self.sendall = held.write


def get_response(original: Any, connection: Any) -> Any:
    if (held := vars(connection).pop(_HELD, None)) is None:
        return original(connection)
    request = _outgoing(connection, sent := held.getvalue())

    def send_and_read() -> Incoming:
        _go_out(connection, sent)
        with closing(connection.sock) as real, http.client.HTTPResponse(real, method=request.method) as response:
            connection.sock = None
            response.begin()
            return Incoming(response.status, response.getheaders(), response.read())

    try:
        if (answer := routing.answer(request, send_and_read)) is None:
            _go_out(connection, sent)
            return original(connection)
    except BaseException:
        connection.close()
        raise
    # A real socket may be waiting for the next request.
    real, connection.sock = connection.sock, _Socket(answer.as_bytes(request.method), answer.breaks_with)
    try:
        return original(connection)
    finally:
        connection.sock = None if isinstance(real, _Socket) else real


def _go_out(connection: Any, sent: bytes) -> None:
    if type(connection.sock) in (_Socket, type(None)):
        vars(connection).update({"sock": None, _GOES_OUT: True})
        try:
            connection.connect()
        finally:
            del vars(connection)[_GOES_OUT]
        connection.sock.settimeout(_timeout_of(connection))
    # A server may answer, and stop reading, before it has all of a body.
    with suppress(BrokenPipeError):
        connection.sock.sendall(sent)


def _timeout_of(connection: Any) -> float | None:
    return connection.timeout if isinstance(connection.timeout, int | float | None) else socket.getdefaulttimeout()


def _outgoing(connection: Any, sent: bytes) -> Outgoing:
    stream = io.BytesIO(sent)
    method, url, _ = stream.readline().decode("latin-1").split(" ", 2)
    headers = http.client.parse_headers(stream)
    if "://" not in url.partition("?")[0]:
        # Through a proxy, a secure request goes in a tunnel.
        host, port = connection._tunnel_host or connection.host, connection._tunnel_port or connection.port
        scheme = "https" if connection.default_port == 443 else "http"
        url = f"{scheme}://{f'[{host}]' if ':' in host and '[' not in host else host}:{port}{url}"
    body = _without_chunks(stream) if headers["transfer-encoding"] == "chunked" else stream.read()
    return Outgoing(method, url, headers.items(), body, _timeout_of(connection))


def _without_chunks(stream: io.BytesIO) -> bytes:
    parts = []
    while size := int(stream.readline().partition(b";")[0] or b"0", 16):
        parts.append(stream.read(size + 2)[:-2])
    return b"".join(parts)
