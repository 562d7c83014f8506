"""The parts of a prompt that differ from one run to the next without anything having changed."""

import functools
import re
import time
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from specrunner.masking import MASK, PLACEHOLDER, mask

MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?"
    r"|Nov(?:ember)?|Dec(?:ember)?)"
)
WEEKDAY = r"(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?(?:Z|[+-]\d\d:?\d\d)?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = "|".join(
    (
        r"\d{4}[-/.]\d\d?[-/.]\d\d?",
        r"\d\d?[-/.]\d\d?[-/.]\d{4}",
        rf"{MONTH}\.? +{_DAY}(?:,? (?:{_TIME} )?\d{{4}})?",
        rf"{_DAY} {MONTH}\.?(?:,? \d{{4}})?",
        rf"{MONTH}\.? \d{{4}}",
        r"\d{4}[년年] ?\d\d?[월月] ?\d\d?[일日](?: ?\(?[월화수목금토일]요일\)?)?",
    )
)
_IDS = (
    r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    r"(?<![0-9A-Za-z])(?=[0-9]*[a-f])(?=[a-f]*[0-9])[0-9a-f]{16,64}(?![0-9A-Za-z])",
    r"\b(?:call|toolu|tooluse|msg|resp|run)_[0-9A-Za-z_-]{16,}",
    r"\bcall_\d+_\d+\b",
    r"\b0x[0-9a-f]{8,16}\b",
    # How near a search result lies, unrounded, which moves with any id in the query.
    r"(?:(?<=similarity: )|(?<=score: )|(?<=score=))0\.\d{10,}",
)
# An agent that prints whole messages into a prompt prints these too, and a replay cannot give them the same content.
_BOOKKEEPING = r"\b(?:additional_kwargs|response_metadata|usage_metadata)=" + functools.reduce(
    lambda inner, _: rf"\{{(?:[^{{}}]|{inner})*\}}", range(5), r"\{[^{}]*\}"
)
_CLOCK = (
    rf"(?<![0-9A-Za-z])(?:{WEEKDAY},? )?(?:{_DATE})(?:[T ]{_TIME})?(?!\d)(?:,? \(?{WEEKDAY}\b\)?)?",
    rf"(?<![\d:]){_TIME}(?![\d:])",
    rf"(?<=[Tt]oday is ){WEEKDAY}\b",
    r"(?<![\d.])1[6-9]\d{8}(?:\d{3}|\.\d+)?(?!\d)",
)


class Normalizer:
    """Finds ids, dates and times in a text, and whatever the `named` regular expressions match."""

    def __init__(self, named: Iterable[str]) -> None:
        self._ids = [*map(re.compile, named), re.compile("|".join(_IDS))]
        self._clock = re.compile("|".join(_CLOCK))
        self._steady: dict[str, str] = {}

    def steady(self, text: str) -> str:
        """The text with * for each such part, and for each secret."""
        if text not in self._steady:
            self._steady[text] = self._clock.sub("*", self.without_ids(text))
        return self._steady[text]

    def without_ids(self, text: str) -> str:
        text = re.sub(_BOOKKEEPING, "*", hide_keys(text).replace(MASK, "*"))
        for pattern in self._ids:
            text = pattern.sub("*", text)
        return text

    def keeps_its_dates(self, then: str, now: str) -> bool:
        """Of two texts that are alike when steady: each date or time is as it was, or was just read off a clock."""
        before, after = (self._clock.findall(self.without_ids(text)) for text in (then, now))
        return len(before) == len(after) and all(
            a == b or _is_the_present(b) for a, b in zip(before, after, strict=True)
        )

    def parts(self, text: str) -> list[str]:
        return [found[0] for pattern in (*self._ids, self._clock) for found in pattern.finditer(text)]

    def tells_the_time(self, text: str) -> bool:
        return any(map(_is_the_present, self._clock.findall(text)))

    def renamed_ids(self, then: str, now: str) -> dict[str, str]:
        pairs = (zip(each.finditer(then), each.finditer(now), strict=False) for each in self._ids if then != now)
        return {old[0]: new[0] for found in pairs for old, new in found if old[0] != new[0] and len(old[0]) > 3}


def _is_the_present(reading: str) -> bool:
    numbers, now = [int(each) for each in re.findall(r"\d+", reading)], time.time()
    if not numbers or numbers[0] > 10**9:
        return not numbers or abs(int(str(numbers[0])[:10]) - now) < 600
    moments = [datetime.fromtimestamp(now - 60 * ago, zone) for ago in range(3) for zone in (None, UTC)]
    if re.fullmatch(_TIME, reading):
        return any((each.hour % 12, each.minute) == (numbers[0] % 12, numbers[1]) for each in moments)
    # In some time zone it is already tomorrow, or still yesterday. Only a reading with seconds is given that room.
    moments += [moments[1] + timedelta(hours=hours) for hours in (-12, 14) if reading.count(":") > 1]
    day = [int(each) for each in re.findall(r"\d+", re.sub(_TIME, "", reading))]
    return any(
        sorted(day) in map(sorted, ([each.day], [each.year], [each.day, each.year]))
        if f"{each:%b}" in reading
        else sorted(day) == sorted([each.year, each.month, each.day])
        for each in moments
    )


def hide_keys(text: str) -> str:
    return mask(text).replace(PLACEHOLDER, MASK)
