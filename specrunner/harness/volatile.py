"""The parts of a prompt that differ from one run to the next without anything having changed."""

import re
from collections.abc import Iterable

from specrunner.harness.environment import PLACEHOLDER
from specrunner.masking import MASK, mask

_MONTH = r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\.?"
_WEEKDAY = r"(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?"
_TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm])?(?:Z|[+-]\d\d:?\d\d)?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE = "|".join(
    (
        r"\d{4}[-/.]\d\d?[-/.]\d\d?",
        r"\d\d?[-/.]\d\d?[-/.]\d{4}",
        rf"{_MONTH} +{_DAY}(?:,? (?:{_TIME} )?\d{{4}})?",
        rf"{_DAY} {_MONTH}(?:,? \d{{4}})?",
        rf"{_MONTH} \d{{4}}",
        r"\d{4}[년年] ?\d\d?[월月] ?\d\d?[일日](?: ?\(?[월화수목금토일]요일\)?)?",
    )
)
_IDS = (
    r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}",
    r"(?<![0-9A-Za-z])(?=[0-9]*[a-f])(?=[a-f]*[0-9])[0-9a-f]{16,64}(?![0-9A-Za-z])",
    r"\b(?:call|toolu|msg|resp|run)_[0-9A-Za-z]{16,}",
    r"\b0x[0-9a-f]{8,16}\b",
)
_TIMESTAMP = r"(?<!\d)\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d\.\d+(?:Z|[+-]\d\d:?\d\d)?"
_CLOCK = (
    rf"(?<![0-9A-Za-z])(?:{_WEEKDAY},? )?(?:{_DATE})(?:[T ]{_TIME})?(?!\d)(?:,? \(?{_WEEKDAY}\b\)?)?",
    rf"(?<![\d:]){_TIME}(?![\d:])",
    r"(?<![\d.])1[6-9]\d{8}(?:\d{3}|\.\d+)?(?!\d)",
)


class Volatile:
    """Without `dates`, only ids and readings of a clock count: to a judge, a booking's date is what matters."""

    def __init__(self, named: Iterable[str], dates: bool = True) -> None:
        self._ids = [*map(re.compile, named), re.compile("|".join(_IDS))]
        self._patterns = [*self._ids, re.compile("|".join(_CLOCK) if dates else _TIMESTAMP)]
        self._steady: dict[str, str] = {}

    def steady(self, text: str) -> str:
        """The text with * for each such part, and no secret."""
        if text not in self._steady:
            result = hide_keys(text)
            for pattern in self._patterns:
                result = pattern.sub("*", result)
            self._steady[text] = result
        return self._steady[text]

    def renamed_ids(self, then: str, now: str) -> dict[str, str]:
        pairs = (zip(each.finditer(then), each.finditer(now), strict=False) for each in self._ids if then != now)
        return {old[0]: new[0] for found in pairs for old, new in found if old[0] != new[0] and len(old[0]) > 3}


def hide_keys(text: str) -> str:
    return mask(text).replace(PLACEHOLDER, MASK)
