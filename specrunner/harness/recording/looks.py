"""What looks like an id, a date or a time, for where nothing is known of how a text was made."""

import functools
import re
import time
from datetime import UTC, datetime, timedelta

from specrunner.harness.recording.masks import hide_keys
from specrunner.masking import MASK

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
BOOKKEEPING = r"\b(?:additional_kwargs|response_metadata|usage_metadata)=" + functools.reduce(
    lambda inner, _: rf"\{{(?:[^{{}}]|{inner})*\}}", range(5), r"\{[^{}]*\}"
)
_CLOCK = (
    rf"(?<![0-9A-Za-z])(?:{WEEKDAY},? )?(?:{_DATE})(?:[T ]{_TIME})?(?!\d)(?:,? \(?{WEEKDAY}\b\)?)?",
    rf"(?<![\d:]){_TIME}(?![\d:])",
    rf"(?<=[Tt]oday is ){WEEKDAY}\b",
    r"(?<![\d.])1[6-9]\d{8}(?:\d{3}|\.\d+)?(?!\d)",
)
ID, CLOCK = "|".join(_IDS), "|".join(_CLOCK)


def without_ids(text: str, ignored: tuple[str, ...] = ()) -> str:
    """With * for each id and each secret, and for whatever the regular expressions match."""
    text = hide_keys(text).replace(MASK, "*")
    for pattern in (BOOKKEEPING, *ignored, ID):
        text = re.sub(pattern, "*", text)
    return text


def as_on_any_run(text: str) -> str:
    """A query often holds an id that a tool has just made up, or the time."""
    return re.sub(CLOCK, "*", without_ids(text)) if tells_the_time(text) else without_ids(text)


def tells_the_time(text: str) -> bool:
    return any(map(is_the_present, re.findall(CLOCK, text)))


def is_the_present(reading: str) -> bool:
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
