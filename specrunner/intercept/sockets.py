"""The guard on Python's own sockets. It stops a test at once, and knows the request and the line of code."""

import asyncio
import ipaddress
import socket
import sys
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from types import FrameType
from typing import Any, NoReturn
from urllib.parse import parse_qs, unquote, urlsplit

from specrunner import masking, seccomp
from specrunner.addresses import is_listed, shown_address
from specrunner.harness import session
from specrunner.harness.errors import current_frames, refused_connection
from specrunner.harness.gateways import http as gateway
from specrunner.harness.gateways.live import is_own_call, own_call
from specrunner.transcript import HttpRequest

_LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname")
EVENTS = (*_LOOKUPS, "socket.connect", "socket.sendto", "socket.sendmsg")

always_allowed: list[str] = []
_names_of: dict[str, set[str]] = {}


def connect(original: Any, connection: socket.socket, address: Any) -> Any:
    """Python looks a name up before it tells the audit hook, so a name that does not resolve would go unnoticed."""
    host = address[0] if isinstance(address, tuple) and address else None
    if isinstance(host, str) and not _needs_no_dns(host):
        check_address(host, address[1])
    return guarded(original, connection, address)


def guarded(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    """For a function whose audit event is checked, so that the kernel's listener need not judge it again."""
    with seccomp.permitted():
        return original(*args, **kwargs)


def check_event(event: str, args: tuple[Any, ...]) -> None:
    is_lookup = event in _LOOKUPS
    address = (*args[:2], None)[:2] if is_lookup else args[1]
    host, port = address[:2] if isinstance(address, tuple) else (address, None)
    if isinstance(host, str | bytes) and not _is_internal(sys._getframe(2)):
        host = host.decode(errors="replace") if isinstance(host, bytes) else host
        if not (is_lookup and _needs_no_dns(host)) or host == "localhost":
            check_address(host, port, is_lookup)


def check_address(host: str, port: object, is_lookup: bool = False) -> None:
    running = session.running
    if is_own_call.get():
        return
    if running and running.is_live:
        running.depends_on_test = True
        return
    allowed = [*always_allowed, *(running.plan.allow_hosts if running else ())]
    # A request through a proxy has been held to allow_hosts by its URL before it gets this far.
    allowed += _proxies() if running and running.plan.allow_hosts else []
    is_allowed = any(is_listed(allowed, name, port or None) for name in (host, *_names_of.get(host, ())))
    if not (is_allowed or (is_lookup and host == "localhost")):
        _refuse(host, port)
    if is_lookup:
        _remember_addresses(host)
    elif running and not is_listed(always_allowed, host, port):
        running.depends_on_test = True


def _proxies() -> list[str]:
    from urllib.request import getproxies

    urls = (url if "://" in url else f"//{url}" for name, url in getproxies().items() if name != "no")
    return [urlsplit(url).netloc.rpartition("@")[2] for url in urls]


def _needs_no_dns(host: str) -> bool:
    try:
        return bool(host in ("", "localhost", socket.gethostname()) or ipaddress.ip_address(host))
    except ValueError:
        return False


def _is_internal(caller: FrameType) -> bool:
    """Python connects to itself to wake an event loop, and to talk to its own child processes."""
    while caller.f_globals.get("__name__", "").startswith("specrunner.") and caller.f_back:
        caller = caller.f_back
    return "socketpair" in caller.f_code.co_name or caller.f_globals.get("__name__", "").startswith("multiprocessing.")


def _remember_addresses(host: str) -> None:
    with own_call(), suppress(OSError):
        for *_, address in socket.getaddrinfo(host, None):
            _names_of.setdefault(str(address[0]), set()).add(host)


def _refuse(host: str, port: object) -> NoReturn:
    running, frames = session.current(), current_frames()
    hosts = None if is_listed(_proxies(), host, port or None) else {host, *_names_of.get(host, ())}
    if request := _request_in_flight(hosts):
        gateway.note(request)
        gateway.refuse(request, frames)
    running.log.stop(replace(refused_connection(shown_address(host, port)), frames=frames))


def as_request(method: str, url: str, headers: Any = ()) -> HttpRequest:
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].removesuffix({"http": ":80", "https": ":443"}.get(parts.scheme, "\0"))
    named = {str(name).lower(): str(value) for name, value in dict(headers).items()}
    masking.learn_basic_auth(named.get("authorization", ""))
    query = parse_qs(parts.query, keep_blank_values=True)
    return HttpRequest(method.upper(), f"{parts.scheme}://{host}{unquote(parts.path)}", query, named)


def body_text(body: Any) -> str:
    if isinstance(body, bytes | bytearray | memoryview):
        return bytes(body).decode(errors="replace")
    return body if type(body) is str else ""


def _request_in_flight(hosts: set[str] | None) -> HttpRequest | None:
    """The HTTP clients are patched only for tests that have mocks, which is slow. Otherwise their frames tell."""
    for frame in _live_frames():
        for request in filter(None, map(frame.f_locals.get, ("request", "req"))):
            url, method = (
                getattr(request, "full_url", None) or getattr(request, "url", None),
                getattr(request, "method", None),
            )
            method = request.get_method() if hasattr(request, "get_method") else method
            if isinstance(method, str) and "://" in str(url) and (not hosts or urlsplit(str(url)).hostname in hosts):
                body = (
                    getattr(request, "_content", None) or getattr(request, "body", None) or getattr(request, "data", "")
                )
                return replace(as_request(method, str(url), getattr(request, "headers", ())), body=body_text(body))
    return None


def _live_frames() -> Iterator[FrameType]:
    for top in sys._current_frames().values():
        for frame, _ in traceback.walk_stack(top):
            yield frame
            loop = frame.f_locals.get("self") if frame.f_code.co_name == "run_forever" else None
            for task in asyncio.all_tasks(loop) if isinstance(loop, asyncio.AbstractEventLoop) else ():
                waiting: Any = task.get_coro()
                while inner := getattr(waiting, "cr_frame", None):
                    yield inner
                    waiting = waiting.cr_await
