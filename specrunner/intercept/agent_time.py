"""What the agent reads as the time: real time, and all the waiting that has been skipped.

The clocks belong to the process, and so does this state. `clock.end` undoes what a test has done to it.
"""

import importlib
import os
import sys
import time
from datetime import datetime, timedelta
from typing import Any

from specrunner.harness.gateways.live import is_own_call

real_seconds, real_sleep = time.perf_counter, time.sleep

skipped = 0.0
_held_at: float | None = None
_travel: Any = None
_traveller: Any = None
_zone_before: list[str | None] = []
"""The variable TZ as it was, while a turn has changed it."""


def seconds() -> float:
    return _held_at or real_seconds() + skipped


def skip_to(deadline: float) -> None:
    global skipped, _held_at
    # No other deadline may pass while time-machine is imported.
    _held_at = seconds()
    try:
        if _traveller is None:
            set_date(time.time())
        _traveller.shift(max(0.0, deadline - _held_at))
        skipped = max(deadline, _held_at) - real_seconds()
    finally:
        _held_at = None


def enter_zone(moment: datetime) -> float:
    """It gives the moment's timestamp. One without a zone is in the zone that the process has."""
    offset = moment.utcoffset()
    set_zone(os.environ.get("TZ") if offset is None else _as_variable(offset))
    return moment.timestamp()


def set_to(moment: datetime) -> None:
    """Until `restore_zone` and `use_real_date`."""
    _zone_before[:] = _zone_before or [os.environ.get("TZ")]
    set_date(enter_zone(moment))


def restore_zone() -> None:
    if _zone_before:
        set_zone(_zone_before.pop())


def set_date(timestamp: float, ticks: bool = True) -> None:
    global _travel, _traveller
    import time_machine

    travel = time_machine.travel(timestamp, tick=ticks)
    use_real_date()
    _travel, _traveller = travel, travel.start()
    # It starts to tick when it is first read.
    (of_agent := _traveller.time_ns)()
    # A provider may refuse a request that is signed with another date.
    _traveller.time_ns = lambda: time_machine.escape_hatch.time.time_ns() if is_own_call.get() else of_agent()


def use_real_date() -> None:
    global _travel, _traveller
    if _travel:
        _travel.stop()
    _travel = _traveller = None


def import_time_machine() -> None:
    """It imports pytest if it can. That is slow, and some agents act otherwise when they see pytest."""
    modules: dict[str, Any] = sys.modules
    modules.update(hidden := dict.fromkeys({"pytest"} - modules.keys()))
    try:
        importlib.import_module("time_machine")
    finally:
        for name in hidden:
            del modules[name]


def _as_variable(offset: timedelta) -> str:
    """POSIX counts hours to the west, so +09:00 is <+0900>-09:00."""
    hours, minutes = divmod(abs(offset) // timedelta(minutes=1), 60)
    east, west = "+-" if offset > timedelta() else "-+"
    return f"<{east}{hours:02}{minutes:02}>{west}{hours:02}:{minutes:02}" if offset else "UTC0"


def set_zone(variable: str | None) -> None:
    if variable is None:
        os.environ.pop("TZ", None)
    else:
        os.environ["TZ"] = variable
    if hasattr(time, "tzset"):
        time.tzset()
