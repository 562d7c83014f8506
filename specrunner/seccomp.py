"""Has the Linux kernel ask before a process, or any that it starts, connects, sends to an address or changes a file.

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
    on_files: dict[int, str]


# Each call's numbers on x86-64 and on ARM64, and its arguments up to the last path. A `folder` is a descriptor from
# which the next path starts. A path is `opened` by the flags after it, or has one of the effects that are listed below.
# A file that is `held` is changed through its descriptor.
_ON_FILES = {
    "chdir": (80, 49, "entered"),
    "chmod": (90, None, "changed"),
    "creat": (85, None, "written"),
    "fchmod": (91, 52, "held"),
    "fchmodat": (268, 53, "folder changed"),
    "fchmodat2": (452, 452, "folder changed"),
    "link": (86, None, "- made"),
    "linkat": (265, 37, "- - folder made"),
    "mkdir": (83, None, "made"),
    "mkdirat": (258, 34, "folder made"),
    "open": (2, None, "opened"),
    "openat": (257, 56, "folder opened"),
    "rename": (82, None, "removed replaced"),
    "renameat": (264, 38, "folder removed folder replaced"),
    "renameat2": (316, 276, "folder removed folder replaced"),
    "rmdir": (84, None, "removed"),
    "symlink": (88, None, "- made"),
    "symlinkat": (266, 36, "- folder made"),
    "truncate": (76, 45, "changed"),
    "unlink": (87, None, "removed"),
    "unlinkat": (263, 35, "folder removed"),
}
MACHINES = {
    "x86_64": _Machine(0xC000003E, 317, 42, 44, 46, 307, {call: args for call, _, args in _ON_FILES.values()}),
    "aarch64": _Machine(0xC00000B7, 277, 203, 206, 211, 269, {n: args for _, n, args in _ON_FILES.values() if n}),
}
_IO_URING_SETUP, _OPENAT2 = 425, 437
_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_WORKING_FOLDER, _LONGEST_PATH = -100, 4096
_LOAD, _IF_EQUAL, _IF_ABOVE, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x25, 0x45, 0x06
_ALLOW, _ASK, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_SET_NAME, _GET_NAME, _NO_NEW_PRIVILEGES = 15, 16, 38
_SET_FILTER, _WITH_LISTENER, _SPECULATE, _DEFER_SIGNALS, _CONTINUE = 1, 8, 4, 32, 1
_RECEIVE, _ANSWER = 0xC0502100, 0xC0182101
# A query to a name server has a size in this range. Other sends without an address need no look.
_SHORTEST_QUERY, _LONGEST_QUERY = 17, 512
_PERMITTED, _OWN_CALL = b"specrunner-own", b"specrunner-call"
# gRPC and clients written in Rust connect in threads of their own.
_CLIENT_THREADS = (b"event_engine", b"grpc", b"tokio-")
UNASKED = 0x5EA1ED if sys.platform == "linux" else None
"""As the `dir_fd` of a call with a full path, for which it means nothing, it saves the time of a question."""
_is_installed = False


@cache
def _libc() -> Any:
    return ctypes.CDLL(None, use_errno=True)


def _program(machine: _Machine, guards_network: bool) -> bytes:
    """A step is an operation, its value, and the end to go to or the steps to skip if it is true or false."""
    steps: list[tuple[int, int, str, str]] = [
        (_LOAD, 4, "", ""),
        (_IF_EQUAL, machine.audit_arch, "", "allow"),
        (_LOAD, 0, "", ""),
        # Their work would pass unseen. Programs do without them when the kernel says that it has none.
        *((_IF_EQUAL, call, "fail", "") for call in (_IO_URING_SETUP, _OPENAT2)),
    ]
    for call, arguments in machine.on_files.items():
        kinds, body = arguments.split(), []
        if "folder" in kinds:
            body += [(_LOAD, 16 + 8 * kinds.index("folder"), "", ""), (_IF_EQUAL, UNASKED or 0, "allow", "")]
        if kinds[-1] == "opened":
            body += [(_LOAD, 16 + 8 * len(kinds), "", ""), (_IF_ANY_BIT, _WRITES, "ask", "allow")]
        else:
            body += [(_RETURN, _ASK, "", "")]
        steps += [(_IF_EQUAL, call, "", str(len(body))), *body]
    on_the_network = [
        *((_IF_EQUAL, call, "ask", "") for call in (machine.connect, machine.sendmsg, machine.sendmmsg)),
        (_IF_EQUAL, machine.sendto, "", "allow"),
        (_LOAD, 16 + 8 * 5, "", ""),  # the size of the address
        (_IF_EQUAL, 0, "", "ask"),
        (_LOAD, 16 + 8 * 2, "", ""),  # the size of the data
        (_IF_ABOVE, _LONGEST_QUERY, "allow", ""),
        (_IF_ABOVE, _SHORTEST_QUERY - 1, "ask", "allow"),
    ]
    steps += on_the_network if guards_network else []
    ends = {"allow": _ALLOW, "ask": _ASK, "fail": _FAIL | errno.ENOSYS}
    places = {name: len(steps) + index for index, name in enumerate(ends)}
    steps += [(_RETURN, value, "", "") for value in ends.values()]
    return b"".join(
        struct.pack(
            "HBBI", operation, *(places[to] - at - 1 if to in places else int(to or 0) for to in targets), value
        )
        for at, (operation, value, *targets) in enumerate(steps)
    )


def can_read(pid: int) -> bool:
    """An address lies in the memory of the process that calls."""
    with suppress(OSError), open(f"/proc/{pid}/mem", "rb"):
        return True
    return False


def install(guards_network: bool) -> int | None:
    """The descriptor on which another process must answer, or None where the kernel cannot do this."""
    global _is_installed
    machine = MACHINES.get(platform.machine()) if sys.platform == "linux" and sys.maxsize > 2**32 else None
    # Before Linux 5.5, a call that was asked about could not be let through.
    if not machine or (version := list(map(int, re.findall(r"\d+", platform.release())[:2]))) < [5, 5]:
        return None
    program = ctypes.create_string_buffer(code := _program(machine, guards_network), len(code))
    header = struct.pack("HP", len(code) // 8, ctypes.addressof(program))
    _libc().prctl(_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    # Few programs expect a signal to interrupt a call on a file.
    options = _WITH_LISTENER | _SPECULATE | (_DEFER_SIGNALS if version >= [5, 19] else 0)
    listener: int = _libc().syscall(machine.seccomp, _SET_FILTER, options, header)
    _is_installed = listener >= 0
    return listener if _is_installed else None


@contextmanager
def permitted(is_own_call: bool = False) -> Iterator[None]:
    """For a connection that has been allowed already. The listener knows it by the name of this thread."""
    if not _is_installed:
        yield
        return
    _libc().prctl(_GET_NAME, name := ctypes.create_string_buffer(16), 0, 0, 0)
    _libc().prctl(_SET_NAME, _OWN_CALL if is_own_call else _PERMITTED, 0, 0, 0)
    try:
        yield
    finally:
        _libc().prctl(_SET_NAME, name, 0, 0, 0)


def wait_for_answers() -> None:
    """Questions are answered in order, so this returns when all those before it have been. The call does nothing."""
    if _is_installed:
        _libc().rmdir(b"/dev/null")


class Change(NamedTuple):
    """What a system call would do to a path."""

    path: str
    if_there: bool
    """It changes or removes a file that is there."""
    if_missing: bool
    """It makes one that is not."""
    follows: bool
    """It acts on what a link leads to."""


_EFFECTS = {
    "entered": (False, False, True),
    "changed": (True, False, True),
    "written": (True, True, True),
    "made": (False, True, False),
    "removed": (True, False, False),
    "replaced": (True, True, False),
}


class Call(NamedTuple):
    """A system call that waits for its answer."""

    id: int
    thread: int
    is_connect: bool
    is_permitted: bool
    messages: list[tuple[bytes, bytes]] | None
    """Each address, which may be empty, with the start of the data. None if the caller's memory cannot be read."""
    changes: list[Change] | None = None
    """None for a call on the network."""


def calls(listener: int) -> Iterator[Call]:
    """Until the last process under the filter has ended."""
    machine, waiting = MACHINES[platform.machine()], select.poll()
    waiting.register(listener, select.POLLIN)
    while waiting.poll()[0][1] & select.POLLIN:
        asked = ctypes.create_string_buffer(80)
        if _libc().ioctl(listener, ctypes.c_ulong(_RECEIVE), asked) < 0:
            continue
        call_id, thread, _, number, _, _, *args = struct.unpack("QIIiIQ6Q", asked.raw)
        messages, is_permitted, on_files = None, False, machine.on_files.get(number)
        changes: list[Change] | None = [] if on_files else None
        with suppress(OSError, struct.error, OverflowError):
            is_permitted = not on_files and _is_permitted(thread)
            with open(f"/proc/{thread}/mem", "rb", buffering=0) as memory:
                if on_files:
                    changes = list(_changes(memory.fileno(), thread, on_files, args))
                else:
                    messages = _messages(memory.fileno(), machine, number, args)
        yield Call(call_id, thread, number == machine.connect, is_permitted, messages, changes)


def _is_permitted(thread: int) -> bool:
    if (name := _name(thread)).startswith(_CLIENT_THREADS):
        return _name(process_of(thread)) == _OWN_CALL
    return name in (_PERMITTED, _OWN_CALL)


def _name(thread: int) -> bytes:
    with open(f"/proc/{thread}/comm", "rb") as comm:
        return comm.read().strip()


def process_of(thread: int) -> int:
    with open(f"/proc/{thread}/status", "rb") as status:
        return int(re.findall(rb"\nTgid:\s*(\d+)", status.read())[0])


def _changes(memory: int, thread: int, arguments: str, args: list[int]) -> Iterator[Change]:
    start = "cwd"
    for at, kind in enumerate(arguments.split()):
        if kind == "folder":
            start = "cwd" if (folder := ctypes.c_int(args[at]).value) == _WORKING_FOLDER else f"fd/{folder}"
        elif kind == "held":
            yield Change(os.readlink(f"/proc/{thread}/fd/{args[at]}"), *_EFFECTS["changed"])
        elif kind != "-":
            path = os.fsdecode(os.pread(memory, _LONGEST_PATH, args[at]).partition(b"\0")[0])
            if not os.path.isabs(path):
                path = os.path.join(os.readlink(f"/proc/{thread}/{start}"), path)
            if kind == "opened":
                kind = "made" if args[at + 1] & os.O_EXCL else "written" if args[at + 1] & os.O_CREAT else "changed"
            yield Change(path, *_EFFECTS[kind])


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


def answer(listener: int, call: Call, is_allowed: bool, is_skipped: bool = False) -> None:
    """A call that is allowed and skipped succeeds, and does nothing."""
    error, flags = (0, 0 if is_skipped else _CONTINUE) if is_allowed else (-errno.EACCES, 0)
    _libc().ioctl(listener, ctypes.c_ulong(_ANSWER), struct.pack("QqiI", call.id, 0, error, flags))
