"""Answers the kernel's questions about what native code and child processes do, and judges their connections.

It runs in the main process, as native code may connect while it holds its own process's interpreter.
"""

import errno
import ipaddress
import math
import os
import re
import socket
import struct
import threading
from contextlib import suppress
from typing import Any

from specrunner import seccomp
from specrunner.addresses import host_of, is_listed, shown_address
from specrunner.harness.errors import refused_connection
from specrunner.intercept.files.private import refused_write
from specrunner.run.processes.file_guard import FileGuard
from specrunner.worker.attempts import is_worker, note_attempt

_NAME_SERVER = 53
_UNREADABLE = "an address that cannot be read"
# An id, flags, one question and no answer, then the name, its type and the class IN.
_QUERY = re.compile(rb"..[\x00\x01].\x00\x01\x00{5}.([^\x00]+)\x00..\x00\x01.*", re.DOTALL)
_ADDRESS_SIZES: dict[int, float] = {socket.AF_INET: 8, socket.AF_INET6: 24}
# Asked in vain, the C library goes on to ask a name server itself, and that query can be read.
_RESOLVERS = re.compile(r"nscd|systemd/resolve|avahi")
# Any program may use these to learn a user's name, or to log.
_OF_THE_SYSTEM = re.compile(r"/dev/log$|/run/systemd/(userdb|journal)/|/var/lib/sss/|/nslcd/|/winbindd/")


class Firewall:
    """The rules for the processes of one agent."""

    def __init__(self, listener: int, allow_hosts: tuple[str, ...], scratch: str, host: int) -> None:
        self._files = FileGuard(scratch, host)
        self._listener, self._allowed, self._scratch = listener, allow_hosts, scratch
        self._names: dict[str, set[str]] = {}
        """The addresses of each allowed name."""
        self._looked_up: set[str] = set()
        threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        try:
            for call in seccomp.calls(self._listener):
                try:
                    is_allowed = call.is_permitted or self._judge(call)
                except Exception:
                    is_allowed = self._refuse(call, call.changes[0].path if call.changes else _UNREADABLE)
                seccomp.answer(self._listener, call, is_allowed, is_skipped=is_allowed and _lacks_a_name_server(call))
        finally:
            # From now on the kernel refuses every such call.
            os.close(self._listener)

    def _judge(self, call: seccomp.Call) -> bool:
        if call.changes is not None:
            path = next(filter(None, map(self._files.damage, call.changes)), None)
            return not path or self._refuse(call, path)
        if call.messages is None:
            return self._refuse(call, _UNREADABLE)
        for address, data in call.messages:
            host, port = _parse_address(address)
            if name := _queried_name(data) if port in (None, _NAME_SERVER) else None:
                if not self._may_look_up(name):
                    # Asking for the name of an address is no way to a service.
                    return not name.endswith(".arpa") and self._refuse(call, name)
            elif host and port is None and _RESOLVERS.search(host):
                return False
            elif host and not self._may_reach(host, port, call):
                return self._refuse(call, shown_address(host, port))
        return True

    def _may_look_up(self, name: str) -> bool:
        # A resolver also tries the name with each of the machine's search domains after it.
        if any(is_listed(self._allowed, each, None) for each in (name, *self._without_domain(name))):
            self._looked_up.add(name)
        return name in self._looked_up or name.partition(".")[0] == socket.gethostname().partition(".")[0]

    def _without_domain(self, name: str) -> list[str]:
        with suppress(OSError), open("/etc/resolv.conf", encoding="utf-8", errors="replace") as settings:
            domains = " ".join(re.findall(r"(?m)^(?:search|domain)\s(.*)", settings.read())).split()
            return [name.removesuffix(f".{domain}") for domain in domains]
        return []

    def _may_reach(self, host: str, port: int | None, call: seccomp.Call) -> bool:
        if port is None:
            return is_listed(self._allowed, host, "") or bool(_OF_THE_SYSTEM.search(host)) or self._is_own(call, host)
        # Neither sends anything: one finds a route, and the other's queries are judged as they are sent.
        if port == 0 or (port == _NAME_SERVER and call.is_connect) or is_listed(self._allowed, host, port):
            return True
        exact = (host_of(each) for each in self._allowed if not re.search(r"[*?/]", host_of(each)))
        names = [name for name in {*exact, *self._looked_up} if is_listed(self._allowed, name, port)]
        if any(host in self._addresses(name) for name in names):
            return True
        # A large service gives each who asks other addresses. No other name can have been looked up.
        is_public = ipaddress.ip_address(host).is_global
        return (is_public and not self._looked_up.isdisjoint(names)) or self._is_own(call, host, port)

    def _addresses(self, name: str) -> set[str]:
        if name not in self._names:
            with suppress(OSError, UnicodeError):
                self._names[name] = {str(each[4][0]) for each in socket.getaddrinfo(name, None)}
        return self._names.get(name, set())

    def _is_own(self, call: seccomp.Call, host: str, port: int | None = None) -> bool:
        """Whether one of the test's own processes listens there, so that nothing leaves the test."""
        import psutil

        if port and not ipaddress.ip_address(host).is_loopback:
            return False
        with suppress(psutil.Error):
            worker = self._processes(call)[-1]
            for process in (worker, *worker.children(recursive=True)):
                # It has this name since psutil 6.
                connections = process.net_connections if psutil.version_info >= (6,) else process.connections
                for each in connections("tcp" if port else "unix"):
                    if (each.status == "LISTEN" and each.laddr[1] == port) if port else each.laddr == host:
                        return True
        return False

    def _processes(self, call: seccomp.Call) -> list[Any]:
        """From the caller up to its worker."""
        import psutil

        chain = [psutil.Process(call.thread)]
        with suppress(OSError):
            chain = [psutil.Process(seccomp.process_of(call.thread))]
        while not is_worker(self._scratch, chain[-1].pid) and (parent := chain[-1].parent()):
            chain.append(parent)
        return chain

    def _refuse(self, call: seccomp.Call, target: str) -> bool:
        import psutil

        with suppress(psutil.Error, OSError):
            chain = self._processes(call)
            who = f"the program {chain[0].name()}" if len(chain) > 1 else "the agent"
            describe = refused_write if call.changes else refused_connection
            note_attempt(self._scratch, chain[-1].pid, describe(target, who))
        return False


def _lacks_a_name_server(call: seccomp.Call) -> bool:
    """Offline, a lookup would end at its connect, and never send the query that shows which host was wanted."""
    if not (call.is_connect and call.messages) or call.is_permitted:
        return False
    host, port = _parse_address(call.messages[0][0])
    if port != _NAME_SERVER:
        return False
    try:
        # This only looks for a route, and sends nothing.
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM) as probe:
            probe.connect((host, port))
    except OSError as error:
        return error.errno in (errno.ENETUNREACH, errno.EHOSTUNREACH, errno.EADDRNOTAVAIL)
    return False


def _parse_address(address: bytes) -> tuple[str, int | None]:
    """A Unix socket has no port. The host is empty for what is no destination, such as the kernel itself."""
    family = int.from_bytes(address[:2], "little")
    if family == socket.AF_UNIX:
        path = address[2:]
        return os.fsdecode(b"@" + path[1:].rstrip(b"\0") if path[:1] == b"\0" else path.partition(b"\0")[0]), None
    if len(address) < _ADDRESS_SIZES.get(family, math.inf):
        return "", None
    host = ipaddress.ip_address(address[4:8] if family == socket.AF_INET else address[8:24])
    return str(getattr(host, "ipv4_mapped", None) or host), struct.unpack("!H", address[2:4])[0]


def _queried_name(data: bytes) -> str | None:
    """The name in a DNS query: after the header, labels that each start with their length."""
    if not (query := re.fullmatch(_QUERY, data)):
        return None
    labels, rest = [], query[1]
    while rest:
        labels.append(rest[1 : 1 + rest[0]].decode(errors="replace"))
        rest = rest[1 + rest[0] :]
    return ".".join(labels)
