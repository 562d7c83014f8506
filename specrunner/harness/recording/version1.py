"""All the rules for a recording of version 1. Its keys are those of version 2, with fewer of them.

It does not say when it was made, or which ids its run made, so whatever looks like a date or an id may differ. It
holds no settings, files or credentials. A call through a provider's own SDK is among its `http_mocks`.
"""

import hashlib
import re
from collections.abc import Iterable

from specrunner.harness.recording import looks, masks
from specrunner.harness.recording.made_ids import MadeIds
from specrunner.harness.recording.moments import Moments
from specrunner.harness.recording.normalizer import Normalizer, Pairs, Parts


class Version1(Normalizer):
    """The comparison by looks."""

    reads_all = False

    def __init__(self, ignored: Iterable[str], minds_dates: bool = False) -> None:
        """To a judge, a booking's date is what matters, so only readings of the clock may differ."""
        super().__init__(ignored, (), MadeIds(), Moments((), float))
        self._minds_dates = minds_dates

    def _match(self, then: str, now: str) -> Pairs | None:
        old, new = (looks.without_ids(masks.with_holes(text), self._ignored) for text in (then, now))
        if masks.other_words(re.sub(looks.CLOCK, "*", old), re.sub(looks.CLOCK, "*", new)) != []:
            return None
        dates = zip(re.findall(looks.CLOCK, old), re.findall(looks.CLOCK, new), strict=False)
        if self._minds_dates and not all(a == b or looks.is_the_present(b) for a, b in dates):
            return None
        return self._named_pairs((*self._ignored, looks.ID), then, now)

    def key(self, parts: Parts) -> int:
        """Of requests that differ only by date, the very same one comes first."""
        return hash(tuple(parts.values()))

    def varying(self, text: str, typed: str, scripted: str) -> list[str]:
        parts = (found[0] for each in (*self._ignored, looks.ID, looks.CLOCK) for found in re.finditer(each, text))
        return [part for part in parts if part not in scripted or looks.tells_the_time(part)]

    def digest(self, text: str, known: Iterable[str]) -> str:
        return hashlib.sha256(looks.as_on_any_run(text).encode(errors="replace")).hexdigest()[:16]
