"""The one audit hook. Python calls it very often, so it only looks the event up."""

from collections.abc import Callable
from typing import Any

from specrunner.intercept import sockets
from specrunner.intercept.files.private import refuse_real_write

started_a_process = False


def _note_process(event: str, args: tuple[Any, ...]) -> None:
    global started_a_process
    started_a_process = True


_LISTENERS: dict[str, Callable[[str, tuple[Any, ...]], None]] = {
    **dict.fromkeys(sockets.EVENTS, sockets.check_event),
    **dict.fromkeys(
        (
            "subprocess.Popen",
            "os.fork",
            "os.system",
            "os.posix_spawn",
            "os.spawn",
            "os.startfile",
            "_winapi.CreateProcess",
        ),
        _note_process,
    ),
    **dict.fromkeys(
        ("open", "os.remove", "os.rename", "os.rmdir", "os.truncate", "sqlite3.connect"), refuse_real_write
    ),
}


def _hear(event: str, args: tuple[Any, ...]) -> None:
    if event in _LISTENERS:
        _LISTENERS[event](event, args)


def listen(add_audit_hook: Any) -> None:
    add_audit_hook(_hear)
