"""aiohttp. An answer comes on a connection with no socket, so redirects, cookies and timeouts stay aiohttp's own."""

import asyncio
import sys
from typing import Any

from specrunner.harness.gateways.live import own_call
from specrunner.harness.traffic import Dropped, Incoming, Outgoing, Refused, TimedOut
from specrunner.intercept.http import routing


class _Transport(asyncio.Transport):
    """It drops what is written to it."""

    def is_closing(self) -> bool:
        return False

    def close(self, *args: Any) -> None:
        pass

    write = writelines = abort = pause_reading = resume_reading = close  # type: ignore[assignment]


class _Collector(list[bytes]):
    """Takes a body as a payload writes it."""

    async def write(self, part: bytes, **options: Any) -> None:
        self.append(part)


async def connect(original: Any, connector: Any, req: Any, traces: Any, timeout: Any) -> Any:
    if not routing.is_watched() or "Upgrade" in req.headers:
        return await original(connector, req, traces, timeout)
    aiohttp, body = sys.modules["aiohttp"], await _body_of(req)
    request = Outgoing(req.method, str(req.url), [(str(k), v) for k, v in req.headers.items()], body, timeout.sock_read)

    async def send() -> Incoming:
        framing = ("transfer-encoding", "content-length", "expect", "content-encoding" if req.compress else "")
        headers = [each for each in request.headers if each[0].lower() not in framing]
        options = {"data": body or None, "ssl": req.ssl, "proxy": req.proxy, "allow_redirects": False}
        async with aiohttp.ClientSession(connector=connector, connector_owner=False, auto_decompress=False) as client:
            # The agent's own session tries again by itself.
            client._retry_connection = False
            with own_call():
                response = await client.request(req.method, req.url, headers=headers, timeout=timeout, **options)
            return Incoming(response.status, [(str(k), v) for k, v in response.headers.items()], await response.read())

    protocol = aiohttp.client_proto.ResponseHandler(loop := asyncio.get_running_loop())
    protocol.connection_made(_Transport())
    protocol.force_close()
    try:
        if (answer := await routing.answer_async(request, send)) is None:
            return await original(connector, req, traces, timeout)
        protocol.data_received(answer.as_bytes(req.method))
        if answer.breaks_with:
            loop.call_soon(_break_when_read, protocol, answer.breaks_with)
    except TimedOut:
        protocol.set_exception(getattr(aiohttp, "SocketTimeoutError", aiohttp.ServerTimeoutError)("timed out"))
    except Dropped:
        protocol.set_exception(aiohttp.ServerDisconnectedError())
    except Refused as error:
        raise aiohttp.ClientConnectorError(req.connection_key, error.reason) from None
    return aiohttp.connector.Connection(connector, req.connection_key, protocol, loop)


async def _body_of(req: Any) -> bytes:
    if isinstance(req.body, bytes | bytearray):
        return bytes(req.body)
    if hasattr(req.body, "as_bytes"):
        return bytes(await req.body.as_bytes())
    # Before aiohttp 3.12, a body can be read only once.
    await req.body.write(parts := _Collector())
    req.body = sys.modules["aiohttp"].BytesPayload(body := b"".join(parts))
    return body


def _break_when_read(protocol: Any, error: BaseException) -> None:
    """An error that came sooner would hide what has not been read yet."""
    if protocol._payload and protocol._payload._waiter:
        protocol._payload.set_exception(error)
    elif protocol.transport:
        asyncio.get_running_loop().call_later(0.001, _break_when_read, protocol, error)
