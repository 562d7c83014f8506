"""Readings of the clock in a text. A replay starts when its recording did, but does not keep the same pace."""

import math
import re
from collections.abc import Callable, Iterable
from datetime import datetime
from typing import NamedTuple

_FRACTION = r"(?:\.\d+)?"
READING = "|".join(
    (
        rf"(?<![\d:])\d\d?:[0-5]\d(?::[0-5]\d{_FRACTION})?(?!\d)",
        # In a name: 20260313_091500, 2026-03-13T09-15-00.
        r"(?:(?<=20\d{6})|(?<=20\d{6}[T_-])|(?<=20\d\d[_-]\d\d[_-]\d\d[T_-]))"
        r"[0-2]\d[_.-]?[0-5]\d(?:[_.-]?[0-5]\d(?:[_.-]?\d{3}(?:\d{3})?)?)?(?!\d)",
        rf"(?<!\d)(?:\d{{19}}|\d{{16}}|\d{{13}}{_FRACTION}|\d{{10}}{_FRACTION})(?!\d)",
    )
)
_IN_SEVERAL_WORDS = (
    r"(?<=datetime\()(\d+, \d+, \d+, )(\d+), (\d+)(?:, (\d+))?(?:, (\d+))?",
    r"()(\d\d?)[시時时] ?(\d\d?)[분分](?: ?(\d\d?)[초秒])?()",
    r"()(\d\d):(\d\d):(\d\d),(\d{3})(?!\d)",
)
_HALF_A_DAY, _OVER_A_YEAR = 43_200, 400 * 86_400


class _Reading(NamedTuple):
    seconds: float
    """Since midnight, or since 1970."""
    step: int
    """How often such a reading changes, in seconds. It is 0 for one with a fraction."""

    @property
    def is_round(self) -> bool:
        return not self.seconds % 300


def in_one_word(text: str) -> str:
    def join(found: re.Match[str]) -> str:
        lead, hour, minute, second, fraction = found.groups()
        rest = f":{int(second or 0):02}" if second or lead else ""
        return f"{lead}{hour}:{int(minute):02}{rest}{f'.{fraction:0>6}' if fraction else ''}"

    for pattern in _IN_SEVERAL_WORDS:
        text = re.sub(pattern, join, text)
    return text


def _read(text: str) -> _Reading:
    whole, _, fraction = text.partition(".")
    if whole.isdigit() and len(whole) in (10, 13, 16, 19):
        return _Reading(float(text) / 10 ** (len(whole) - 10), int(len(text) == 10))
    digits = re.sub(r"\D", "", f"0{text}" if text[1] == ":" else text)
    hour, minute, second, fraction = digits[:2], digits[2:4], digits[4:6], digits[6:]
    seconds = int(hour) * 3600 + int(minute) * 60 + float(f"0{second}.{fraction}")
    return _Reading(seconds, 0 if fraction else 1 if second else 60)


def is_round(reading: str) -> bool:
    """Such a time was most likely chosen, and not read off a clock."""
    return _read(reading).is_round


class Moments:
    """How far the clocks of a recording and of its replay can be apart."""

    def __init__(self, starts: Iterable[datetime], length: Callable[[], float]) -> None:
        """The clock was set to each of `starts`. `length` gives the seconds of the longer of the two runs."""
        self._starts, self._length = [each.timestamp() for each in starts], length

    def are_alike(self, then: str, now: str) -> bool:
        """Whether both can be the present moment, or lie equally far from it, as a deadline does."""
        old, new, length = _read(then), _read(now), self._length()
        apart, step = abs(old.seconds - new.seconds), min(old.step, new.step)
        if old.is_round and new.is_round:
            return not apart
        if max(old.seconds, new.seconds) < _OVER_A_YEAR:
            # After 23:59 comes 0:00, and after 12:59 may come 1:00.
            apart = min(apart, -apart % _HALF_A_DAY or _HALF_A_DAY)
        elif not any(_is_timestamp(new, start, length) for start in self._starts):
            return False
        if not step:
            return apart <= length
        return any(apart <= step * ((start + length) // step - start // step) for start in self._starts)


def _is_timestamp(reading: _Reading, start: float, length: float) -> bool:
    """A phone number has as many digits. A deadline that is far off is a whole number of minutes away."""
    away = reading.seconds - math.floor(start)
    return abs(away) < 3600 or (abs(away) < _OVER_A_YEAR and away % 60 <= length + 1)
