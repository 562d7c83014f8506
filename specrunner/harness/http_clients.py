"""Puts the running test between HTTP clients and the network. vcrpy knows the clients; the test is its cassette."""

import http
import sys
from contextlib import ExitStack
from typing import Any
from urllib.error import URLError
from urllib.parse import urlsplit

from vcr.cassette import Cassette
from vcr.filters import decode_response
from vcr.patch import patch_cassette

from specrunner.harness import lanes, network, session
from specrunner.harness.http_mocks import unmocked
from specrunner.matchers.values import settle
from specrunner.phrasing import as_json
from specrunner.spec.world import HttpMock
from specrunner.transcript import HttpRequest

_for_good = ExitStack()


def install() -> None:
    # These transports never reach a network, so they stay as they are.
    in_process = [
        (transport, name, vars(transport)[name])
        for client in filter(None, map(sys.modules.get, ("httpx", "httpx2")))
        for transport in (client.WSGITransport, client.ASGITransport, client.MockTransport)
        for name in ("handle_request", "handle_async_request")
        if name in vars(transport)
    ]
    _for_good.enter_context(patch_cassette(_RunningTest("", record_mode="all")))
    for transport, name, method in in_process:
        setattr(transport, name, method)


def _is_ours(request: Any) -> bool:
    return network.is_exempt.get() or _goes_to(network.always_allowed, request)


def _goes_to(hosts: list[str], request: Any) -> bool:
    parts = urlsplit(request.uri)
    return network.matches(hosts, parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80))


def _as_request(request: Any) -> HttpRequest:
    body = request.body
    if hasattr(body, "read"):
        body = body.read()
    elif not isinstance(body, bytes | bytearray | str | None):
        body = b"".join(part if isinstance(part, bytes) else str(part).encode() for part in body)
    text = body if isinstance(body, str) else bytes(body or b"").decode(errors="replace")
    return network.as_request(request.method, request.uri, request.headers, text)


class _RunningTest(Cassette):  # type: ignore[misc]
    def can_play_response_for(self, request: Any) -> bool:
        """Asked before a socket is opened. It can always wait until the request is whole."""
        return not _is_ours(request)

    def _try_play_response(self, request: Any) -> dict[str, Any] | None:
        if _is_ours(request):
            return None
        running, seen, key = session.current(), _as_request(request), lanes.current().tick()
        running.ledger.events.append((key, seen))
        if mock := running.http_mocks.answer(seen, key):
            if mock.error:
                raise _client_error(mock.error, sys._getframe(1).f_locals)
            return _as_response(mock, request.uri)
        # A mock that is spent does not hand the address back to the real service.
        if not running.http_mocks.could_answer(seen) and (
            running.is_live or _goes_to(running.plan.allow_hosts, request)
        ):
            request.specrunner = (key, seen)
            return None
        running.refuse_request(unmocked(seen))

    def _append_filtered_request(self, request: Any, response: dict[str, Any]) -> None:
        if hasattr(request, "specrunner") and session.running and session.running.recorder and session.running.is_live:
            response = decode_response(
                {**response, "body": {"string": (response.get("body") or {}).get("string") or b""}}
            )
            headers = {
                name.lower(): each if isinstance(each, str) else each[0] for name, each in response["headers"].items()
            }
            body = response["body"]["string"]
            content = body.encode() if isinstance(body, str) else body
            session.running.recorder.add_http(*request.specrunner, response["status"]["code"], headers, content)


def _as_response(mock: HttpMock, url: str) -> dict[str, Any]:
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


def _client_error(kind: str, stub: dict[str, Any]) -> Exception:
    """What the client itself would raise. The locals of vcrpy's stub tell which client it is."""
    timed_out = kind == "timeout"
    if httpx := stub.get("httpx"):
        error = httpx.ReadTimeout if timed_out else httpx.ConnectError
        return error("timed out" if timed_out else "Connection refused", request=stub["real_request"])  # type: ignore[no-any-return]
    if "vcr_request" in stub and "kwargs" in stub:
        aiohttp = sys.modules["aiohttp"]
        return (
            aiohttp.ServerTimeoutError("timed out") if timed_out else aiohttp.ClientOSError(111, "Connection refused")
        )  # type: ignore[no-any-return]
    return TimeoutError("timed out") if timed_out else URLError(ConnectionRefusedError(111, "Connection refused"))
