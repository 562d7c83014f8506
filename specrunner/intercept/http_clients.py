"""Puts the running test between HTTP clients and the network. vcrpy knows the clients; the test is its cassette."""

import asyncio
import http
import socket
import sys
import time
from collections.abc import Awaitable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any
from urllib.error import URLError
from urllib.parse import urlencode, urlsplit

from vcr.cassette import Cassette
from vcr.filters import decode_response

from specrunner.addresses import is_listed
from specrunner.harness import session
from specrunner.harness.gateways import http as gateway
from specrunner.harness.gateways.live import is_own_call
from specrunner.harness.keys import Key
from specrunner.intercept import sockets
from specrunner.matchers.values import settle
from specrunner.phrasing import as_json
from specrunner.spec.world import HttpMock
from specrunner.transcript import HttpRequest

_never_closed = ExitStack()


@dataclass
class _Attempt:
    """One request on its way through vcrpy."""

    timeout: float | None = None
    """How long the client waits for an answer."""
    is_async: bool = False
    delay: float = 0
    """What an async client has yet to wait. vcrpy asks for the answer in a call that cannot be awaited."""
    can_bypass: bool = False
    body: str | None = None
    recorded: tuple[Key, HttpRequest] | None = None
    """It is set when the request goes out, and its answer is to be kept."""


_attempt: ContextVar[_Attempt | None] = ContextVar("attempt", default=None)


class _Bypass(Exception):
    """The request goes out past vcrpy, which would wait for the end of an answer that is an endless stream."""


class _TimedOut(TimeoutError):
    """What a socket raises. urllib3 and requests turn it into errors of their own."""


class _Refused(URLError, ConnectionRefusedError):
    """What a socket raises, in the form that urllib passes on."""


def patch_clients(patch_cassette: Any) -> None:
    clients = list(filter(None, map(sys.modules.get, ("httpx", "httpx2"))))
    # These transports never reach a network, so they stay as they are.
    in_process = [
        (transport, name, vars(transport)[name])
        for client in clients
        for transport in (client.WSGITransport, client.ASGITransport, client.MockTransport)
        for name in ("handle_request", "handle_async_request")
        if name in vars(transport)
    ]
    _never_closed.enter_context(patch_cassette(_RunningTest("", record_mode="all")))
    for transport, name, method in in_process:
        setattr(transport, name, method)


@contextmanager
def _under_way(attempt: _Attempt) -> Iterator[None]:
    token = _attempt.set(attempt)
    try:
        yield
    except Exception as error:
        if attempt.recorded and (recorder := session.current().recorder):
            timed_out = any("Timeout" in each.__name__ for each in type(error).__mro__)
            recorder.add_http(*attempt.recorded, {"error": "timeout" if timed_out else "connection"})
        raise
    finally:
        _attempt.reset(token)


async def _delayed(attempt: _Attempt, answer: Awaitable[Any]) -> Any:
    try:
        return await answer
    finally:
        if attempt.delay:
            await asyncio.sleep(attempt.delay)


def get_response(original: Any, connection: Any, /, *args: Any, **kwargs: Any) -> Any:
    timeout = connection.timeout
    with _under_way(_Attempt(timeout if isinstance(timeout, int | float | None) else socket.getdefaulttimeout())):
        return original(connection, *args, **kwargs)


@contextmanager
def _httpx_attempt(request: Any, is_async: bool = False) -> Iterator[_Attempt]:
    httpx = sys.modules[type(request).__module__.partition(".")[0]]
    attempt = _Attempt(request.extensions.get("timeout", {}).get("read"), is_async, can_bypass=True)
    try:
        with _under_way(attempt):
            yield attempt
    except _Bypass:
        pass
    except _TimedOut:
        raise httpx.ReadTimeout("timed out", request=request) from None
    except _Refused:
        raise httpx.ConnectError("Connection refused", request=request) from None


def httpx_request(stub: Any, transport: Any, request: Any) -> Any:
    with _httpx_attempt(request):
        return stub(transport, request)
    return stub.__wrapped__(transport, request)


async def httpx_async(stub: Any, transport: Any, request: Any) -> Any:
    with _httpx_attempt(request, is_async=True) as attempt:
        return await _delayed(attempt, stub(transport, request))
    return await stub.__wrapped__(transport, request)


async def aiohttp_request(stub: Any, client: Any, method: str, url: Any, **kwargs: Any) -> Any:
    """vcrpy sees a request before aiohttp has joined its base_url and written its body."""
    aiohttp = sys.modules["aiohttp"]
    url, data, body = client._build_url(url), kwargs.get("data"), None
    if kwargs.get("json") is not None:
        body = client._json_serialize(kwargs["json"])
        kwargs["headers"] = client._prepare_headers(kwargs.get("headers"))
        kwargs["headers"].setdefault("Content-Type", "application/json")
    elif isinstance(data, aiohttp.FormData):
        body = urlencode([(each["name"], value) for each, _, value in data._fields if isinstance(value, str)])
    elif isinstance(data, Mapping | list | tuple):
        body = urlencode(data, doseq=True)
    if kwargs.get("auth") is None and client.auth:
        kwargs["auth"] = client.auth
    limits = kwargs.get("timeout", client.timeout)
    if isinstance(limits, int | float | None):
        limits = aiohttp.ClientTimeout(total=limits)
    limits = limits if isinstance(limits, aiohttp.ClientTimeout) else client.timeout
    attempt = _Attempt(min(filter(None, (limits.total, limits.sock_read)), default=None), is_async=True, body=body)
    try:
        with _under_way(attempt):
            return await _delayed(attempt, stub(client, method, url, **kwargs))
    except _TimedOut:
        if attempt.delay and attempt.delay == limits.total:
            raise TimeoutError from None
        raise getattr(aiohttp, "SocketTimeoutError", aiohttp.ServerTimeoutError)("timed out") from None
    except _Refused as error:
        key = aiohttp.client_reqrep.ConnectionKey._make([None] * len(aiohttp.client_reqrep.ConnectionKey._fields))
        raise aiohttp.ClientConnectorError(key._replace(host=url.host, port=url.port), error.reason) from None


def _is_ours(request: Any) -> bool:
    return is_own_call.get() or _goes_to(sockets.always_allowed, request)


def _goes_to(hosts: list[str], request: Any) -> bool:
    parts = urlsplit(request.uri)
    return is_listed(hosts, parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80))


def _as_request(request: Any, attempt: _Attempt) -> HttpRequest:
    seen, body = sockets.as_request(request.method, request.uri, request.headers), request.body
    if attempt.body is not None and body is not None:
        return replace(seen, body=attempt.body)
    if hasattr(body, "read"):
        body = body.read()
    elif isinstance(body, Iterator | list):
        body = b"".join(part if isinstance(part, bytes) else str(part).encode() for part in body)
    return replace(seen, body=sockets.body_text(body))


class _RunningTest(Cassette):  # type: ignore[misc]
    """The cassette that vcrpy asks, which hands each request to the running test."""

    def can_play_response_for(self, request: Any) -> bool:
        """Asked before a socket is opened. It can always wait until the request is whole."""
        return not _is_ours(request)

    def filter_request(self, request: Any) -> Any:
        """With None, vcrpy hands the client the real answer unread."""
        return request if (attempt := _attempt.get()) and attempt.recorded else None

    def find_requests_with_most_matches(self, request: Any) -> list[tuple[Any]]:
        """How vcrpy follows a redirect for aiohttp."""
        return [(request,)]

    def _try_play_response(self, request: Any) -> dict[str, Any] | None:
        attempt = _attempt.get() or _Attempt()
        if not _is_ours(request):
            running, seen = session.current(), _as_request(request, attempt)
            key = gateway.note(seen)
            if mock := gateway.answer(seen, key, _goes_to(running.plan.allow_hosts, request)):
                _wait(mock.delay, attempt)
                return _as_response(mock, request.uri)
            attempt.recorded = (key, seen) if running.recorder and running.is_live else None
        if attempt.can_bypass and not attempt.recorded:
            raise _Bypass
        return None

    def _append_filtered_request(self, request: Any, response: dict[str, Any]) -> None:
        attempt, recorder = _attempt.get(), session.current().recorder
        if not (attempt and attempt.recorded and recorder):
            return
        response = decode_response({**response, "body": {"string": response["body"].get("string") or b""}})
        headers = {name.lower(): values for name, values in response["headers"].items()}
        answer = recorder.answer(response["status"]["code"], headers, response["body"]["string"])
        recorder.add_http(attempt.recorded[0], _as_request(request, attempt), answer)


def _wait(delay: float, attempt: _Attempt) -> None:
    seconds = delay if attempt.timeout is None else min(delay, attempt.timeout)
    if attempt.is_async:
        attempt.delay += seconds
    elif seconds:
        time.sleep(seconds)
    if seconds < delay:
        raise _TimedOut("timed out")


def _as_response(mock: HttpMock, url: str) -> dict[str, Any]:
    if mock.error == "timeout":
        raise _TimedOut("timed out")
    if mock.error:
        raise _Refused(ConnectionRefusedError(111, "Connection refused"))
    kind, body = "text/plain; charset=utf-8", mock.base64 or (mock.text or "").encode(errors="replace")
    if "json_" in mock.model_fields_set:
        kind, body = "application/json", as_json(settle(mock.json_)).encode(errors="replace")
    headers = {
        "content-type": kind,
        **{name.lower(): value for name, value in mock.headers.items()},
        "content-length": str(len(body)),
    }
    phrase = next((each.phrase for each in http.HTTPStatus if each == mock.status), "Unknown")
    return {
        "status": {"code": mock.status, "message": phrase},
        "headers": {name: [value] for name, value in headers.items()},
        "body": {"string": body},
        "url": url,
    }
