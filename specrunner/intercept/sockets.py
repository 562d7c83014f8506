"""The guard on Python's own sockets. It stops a test at once, and knows the line of code."""

import ipaddress
import socket
import sys
from contextlib import suppress
from dataclasses import replace
from types import FrameType
from typing import Any, NoReturn
from urllib.parse import urlsplit

from specrunner import seccomp
from specrunner.addresses import is_listed, shown_address
from specrunner.harness import session
from specrunner.harness.errors import current_frames, refused_connection
from specrunner.harness.gateways.live import is_own_call, own_call

_LOOKUPS = ("socket.getaddrinfo", "socket.gethostbyname")
EVENTS = (*_LOOKUPS, "socket.connect", "socket.sendto", "socket.sendmsg")

_names_of: dict[str, set[str]] = {}


def connect(original: Any, connection: socket.socket, address: Any) -> Any:
    """Python looks a name up before it tells the audit hook, so a name that does not resolve would go unnoticed."""
    host = address[0] if isinstance(address, tuple) and address else None
    if isinstance(host, str) and not _needs_no_dns(host):
        check_address(host, address[1])
    return guarded(original, connection, address)


def connect_in_loop(original: Any, proactor: Any, connection: socket.socket, address: Any) -> Any:
    """The event loop of Windows goes past the socket's own methods, and past the audit hook."""
    check_address(*address[:2])
    return original(proactor, connection, address)


def send_in_loop(original: Any, proactor: Any, connection: Any, data: Any, flags: int = 0, addr: Any = None) -> Any:
    if addr:
        check_address(*addr[:2])
    return original(proactor, connection, data, flags, addr)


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
    allowed = list(running.plan.allow_hosts if running else ())
    # A request through a proxy has been held to allow_hosts by its URL before it gets this far.
    allowed += _proxies() if running and running.plan.allow_hosts else []
    is_allowed = any(is_listed(allowed, name, port or None) for name in (host, *_names_of.get(host, ())))
    if not (is_allowed or (is_lookup and host == "localhost")):
        _refuse(host, port)
    if is_lookup:
        _remember_addresses(host)
    elif running:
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
    session.current().log.stop(replace(refused_connection(shown_address(host, port)), frames=current_frames()))
