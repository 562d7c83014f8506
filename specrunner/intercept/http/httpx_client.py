"""httpx, and httpx2, which has the same interface. Transports that never reach a network are left alone."""

import functools
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, closing, contextmanager
from typing import Any

from specrunner.harness.traffic import Dropped, Incoming, Outgoing, Refused, TimedOut
from specrunner.intercept.http import routing


def handle(original: Any, transport: Any, request: Any) -> Any:
    def send() -> Incoming:
        with closing(response := original(transport, request)):
            return Incoming(response.status_code, response.headers.multi_items(), b"".join(response.stream))

    with _as_own_errors(request):
        if routing.is_watched() and (answer := routing.answer(_outgoing(request, request.read()), send)):
            return _response(request, answer)
    return original(transport, request)


async def handle_async(original: Any, transport: Any, request: Any) -> Any:
    async def send() -> Incoming:
        async with aclosing(response := await original(transport, request)):
            body = b"".join([part async for part in response.stream])
            return Incoming(response.status_code, response.headers.multi_items(), body)

    if routing.is_watched():
        with _as_own_errors(request):
            if answer := await routing.answer_async(_outgoing(request, await request.aread()), send):
                return _response(request, answer)
    return await original(transport, request)


def _library(request: Any) -> Any:
    return sys.modules[type(request).__module__.partition(".")[0]]


def _outgoing(request: Any, body: bytes) -> Outgoing:
    timeout = request.extensions.get("timeout", {}).get("read")
    return Outgoing(request.method, str(request.url), request.headers.multi_items(), body, timeout)


@contextmanager
def _as_own_errors(request: Any) -> Iterator[None]:
    try:
        yield
    except TimedOut:
        raise _library(request).ReadTimeout("timed out", request=request) from None
    except Dropped:
        raise _library(request).RemoteProtocolError("Server disconnected without sending a response.") from None
    except Refused:
        raise _library(request).ConnectError("Connection refused", request=request) from None


def _response(request: Any, answer: Incoming) -> Any:
    httpx = _library(request)
    headers = [(name.encode(), value.encode(errors="replace")) for name, value in answer.framed(request.method)]
    body = answer.body_for(request.method)
    stream = _breaking_stream(httpx)(answer) if answer.breaks_with else httpx.ByteStream(body)
    return httpx.Response(answer.status, headers=headers, stream=stream)


@functools.cache
def _breaking_stream(httpx: Any) -> Any:
    class BreakingStream(httpx.SyncByteStream, httpx.AsyncByteStream):  # type: ignore[misc]
        def __init__(self, answer: Any) -> None:
            self._answer = answer

        def __iter__(self) -> Iterator[bytes]:
            yield self._answer.body
            raise self._answer.breaks_with

        async def __aiter__(self) -> AsyncIterator[bytes]:
            for part in self:
                yield part

    return BreakingStream
