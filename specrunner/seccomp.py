"""Has the Linux kernel ask before a process, or any that it starts, connects or sends to an address.

It needs no privileges. See seccomp(2) and seccomp_unotify(2).
"""

import ctypes
import errno
import os
import platform
import re
import select
import struct
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple


class _Machine(NamedTuple):
    """The kernel's number for a kind of processor, and the numbers of its system calls."""

    audit_arch: int
    seccomp: int
    connect: int
    sendto: int
    sendmsg: int
    sendmmsg: int


MACHINES = {
    "x86_64": _Machine(0xC000003E, 317, 42, 44, 46, 307),
    "aarch64": _Machine(0xC00000B7, 277, 203, 206, 211, 269),
}
_IO_URING_SETUP = 425
_LOAD, _IF_EQUAL, _IF_ABOVE, _RETURN = 0x20, 0x15, 0x25, 0x06
_ALLOW, _ASK, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_SET_NAME, _GET_NAME, _NO_NEW_PRIVILEGES = 15, 16, 38
_SET_FILTER, _WITH_LISTENER, _SPECULATE, _CONTINUE = 1, 8, 4, 1
_RECEIVE, _ANSWER = 0xC0502100, 0xC0182101
# A query to a name server has a size in this range. Other sends without an address need no look.
_SHORTEST_QUERY, _LONGEST_QUERY = 17, 512
_PERMITTED = b"specrunner-own"
_is_installed = False


@cache
def _libc() -> Any:
    return ctypes.CDLL(None, use_errno=True)


def _program(machine: _Machine) -> bytes:
    """A step is an operation, its value, and where to go when a comparison is true or false."""
    steps: list[tuple[int, int, str, str]] = [
        (_LOAD, 4, "", ""),
        (_IF_EQUAL, machine.audit_arch, "", "allow"),
        (_LOAD, 0, "", ""),
        *((_IF_EQUAL, call, "ask", "") for call in (machine.connect, machine.sendmsg, machine.sendmmsg)),
        # Its work would pass unseen. Programs do without it when the kernel says that it has none.
        (_IF_EQUAL, _IO_URING_SETUP, "fail", ""),
        (_IF_EQUAL, machine.sendto, "", "allow"),
        (_LOAD, 16 + 8 * 5, "", ""),  # the size of the address
        (_IF_EQUAL, 0, "", "ask"),
        (_LOAD, 16 + 8 * 2, "", ""),  # the size of the data
        (_IF_ABOVE, _LONGEST_QUERY, "allow", ""),
        (_IF_ABOVE, _SHORTEST_QUERY - 1, "ask", "allow"),
    ]
    ends = {"allow": _ALLOW, "ask": _ASK, "fail": _FAIL | errno.ENOSYS}
    places = {name: len(steps) + index for index, name in enumerate(ends)}
    steps += [(_RETURN, value, "", "") for value in ends.values()]
    return b"".join(
        struct.pack("HBBI", operation, *(places[to] - at - 1 if to else 0 for to in targets), value)
        for at, (operation, value, *targets) in enumerate(steps)
    )


def can_read(pid: int) -> bool:
    """An address lies in the memory of the process that calls."""
    with suppress(OSError), open(f"/proc/{pid}/mem", "rb"):
        return True
    return False


def install() -> int | None:
    """The descriptor on which another process must answer, or None where the kernel cannot do this."""
    global _is_installed
    machine = MACHINES.get(platform.machine()) if sys.platform == "linux" and sys.maxsize > 2**32 else None
    # Before Linux 5.5, a call that was asked about could not be let through.
    if not machine or list(map(int, re.findall(r"\d+", platform.release())[:2])) < [5, 5]:
        return None
    program = ctypes.create_string_buffer(code := _program(machine), len(code))
    header = struct.pack("HP", len(code) // 8, ctypes.addressof(program))
    _libc().prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    listener: int = _libc().syscall(machine.seccomp, _SET_FILTER, _WITH_LISTENER | _SPECULATE, header)
    _is_installed = listener >= 0
    return listener if _is_installed else None


@contextmanager
def permitted() -> Iterator[None]:
    """For a connection that has been allowed already. The listener knows it by the name of this thread."""
    if not _is_installed:
        yield
        return
    _libc().prctl(_GET_NAME, name := ctypes.create_string_buffer(16), 0, 0, 0)
    _libc().prctl(_SET_NAME, _PERMITTED, 0, 0, 0)
    try:
        yield
    finally:
        _libc().prctl(_SET_NAME, name, 0, 0, 0)


class Call(NamedTuple):
    """A system call that waits for its answer."""

    id: int
    thread: int
    is_connect: bool
    is_permitted: bool
    messages: list[tuple[bytes, bytes]] | None
    """Each address, which may be empty, with the start of the data. None if the caller's memory cannot be read."""


def calls(listener: int) -> Iterator[Call]:
    """Until the last process under the filter has ended."""
    machine, waiting = MACHINES[platform.machine()], select.poll()
    waiting.register(listener, select.POLLIN)
    while waiting.poll()[0][1] & select.POLLIN:
        asked = ctypes.create_string_buffer(80)
        if _libc().ioctl(listener, ctypes.c_ulong(_RECEIVE), asked) < 0:
            continue
        call_id, thread, _, number, _, _, *args = struct.unpack("QIIiIQ6Q", asked.raw)
        messages, name = None, b""
        with suppress(OSError, struct.error, OverflowError), open(f"/proc/{thread}/comm", "rb") as comm:
            name = comm.read().strip()
            with open(f"/proc/{thread}/mem", "rb", buffering=0) as memory:
                messages = _messages(memory.fileno(), machine, number, args)
        yield Call(call_id, thread, number == machine.connect, name == _PERMITTED, messages)


def _messages(memory: int, machine: _Machine, number: int, args: list[int]) -> list[tuple[bytes, bytes]]:
    def read(at: int, size: int) -> bytes:
        return os.pread(memory, min(size, _LONGEST_QUERY), at) if at else b""

    def of_header(at: int) -> tuple[bytes, bytes]:
        address, size, parts, count = struct.unpack("QIQQ", read(at, 32))
        return read(address, size), read(*struct.unpack("QQ", read(parts, 16))) if count else b""

    if number == machine.connect:
        return [(read(args[1], args[2]), b"")]
    if number == machine.sendto:
        return [(read(args[4], args[5]), read(args[1], args[2]))]
    return [of_header(args[1] + 64 * index) for index in range(min(args[2], 1024) if number == machine.sendmmsg else 1)]


def answer(listener: int, call: Call, is_allowed: bool) -> None:
    error, flags = (0, _CONTINUE) if is_allowed else (-errno.EACCES, 0)
    _libc().ioctl(listener, ctypes.c_ulong(_ANSWER), struct.pack("QqiI", call.id, 0, error, flags))
