"""Whether a text of this run is a recorded one, but for secrets, the present moment and ids that the runs made."""

import hashlib
import re
from collections.abc import Iterable, Iterator

from specrunner.harness.recording import looks, masks
from specrunner.harness.recording.made_ids import SURE, MadeIds
from specrunner.harness.recording.moments import READING, Moments, in_one_word, is_round

Pairs = list[tuple[str, str]]
"""What the recording has, and what this run has in its place."""
Parts = dict[str, str]
"""The texts of a request, each under a label."""

# The address of an object as Python prints it, and the port that a local server was given.
OF_THE_PROCESS = r"(?<= at 0x)[0-9a-fA-F]{6,16}(?=[>,;])|(?:(?<=127\.0\.0\.1:)|(?<=localhost:))\d{5}\b"
_SHORTEST_RENAMED = 3


def any_of(texts: Iterable[str]) -> str:
    """A regular expression. A short text is also a part of many words that have nothing to do with it."""
    ordered = sorted(texts, key=len, reverse=True)
    apart = r"(?<![^\W_])(?<!\d[.:]){}(?![^\W_])(?![.:]\d)"
    return (
        "|".join(re.escape(each) if len(each) >= SURE else apart.format(re.escape(each)) for each in ordered) or "(?!)"
    )


def digest_of(text: str) -> str:
    return hashlib.sha256(masks.hide_keys(text).encode(errors="replace")).hexdigest()[:16]


class Normalizer:
    """The comparison of one test with its recording."""

    reads_all = True
    """Whether the recording has a request's settings, files and credentials."""

    def __init__(self, ignored: Iterable[str], made_then: Iterable[str], made_now: MadeIds, moments: Moments) -> None:
        self._ignored, self._made_then = tuple(ignored), set(made_then)
        self._made_now, self._moments = made_now, moments
        self._varying = re.compile(f"({masks.HOLE})|({any_of(self._made_then)})|({READING})")
        self._matched: dict[tuple[str, str], Pairs] = {}
        self.bound: dict[str, str] = {}
        """This run's id for each recorded one. It must be the same wherever that turns up."""

    def match(self, then: str, now: str) -> Pairs | None:
        """None if they differ in more than they may."""
        if then == now:
            return []
        if (pairs := self._matched.get((then, now))) is None and (pairs := self._match(then, now)) is not None:
            pairs = self._matched[then, now] = [*pairs, *masks.values_of_numbered(then, now)]
        return pairs

    def _match(self, then: str, now: str) -> Pairs | None:
        words = masks.other_words(self._steady(then), self._steady(now))
        if words is None:
            return None
        pairs = self._named_pairs(self._ignored, then, now)
        for old, new in words:
            if (ids := self._ids_in(old, new)) is None:
                return None
            pairs += ids
        return pairs

    def _steady(self, text: str) -> str:
        text = masks.with_holes(text)
        for pattern in (looks.BOOKKEEPING, *self._ignored, OF_THE_PROCESS):
            text = re.sub(pattern, "*", text)
        return in_one_word(text)

    def _named_pairs(self, patterns: Iterable[str], then: str, now: str) -> Pairs:
        then = masks.filled_in(then, now)
        found = (zip(re.finditer(each, then), re.finditer(each, now), strict=False) for each in patterns)
        return [(old[0], new[0]) for pairs in found for old, new in pairs if len(old[0]) > _SHORTEST_RENAMED]

    def _ids_in(self, old: str, new: str) -> Pairs | None:
        """Of two words that differ."""
        parts, pattern, done = list(self._varying.finditer(old)), "", 0
        for part in parts:
            anything = f"{masks.HOLE}|.*?" if part[1] else f".{{{len(part[0])}}}|.+?" if part[2] else READING
            pattern, done = f"{pattern}{re.escape(old[done : part.start()])}({anything})", part.end()
        if all(part[1] for part in parts) or not (found := re.fullmatch(pattern + re.escape(old[done:]), new)):
            return None
        pairs = []
        for part, now in zip(parts, found.groups(), strict=True):
            if part[2] and part[0] != now and self._made_now.has(now):
                pairs.append((part[0], now))
            elif not (part[1] or part[0] == now or self._is_same_time(part, now)):
                return None
        return pairs

    def _is_same_time(self, part: re.Match[str], now: str) -> bool:
        """The digits of a time may have been taken for an id, as they can be among those drawn by chance."""
        reading = re.compile(READING).match(part.string, part.start())
        is_a_time = part[3] or (reading and reading[0] == part[0] and now.isdecimal() and len(now) == len(part[0]))
        return bool(is_a_time) and self._moments.are_alike(part[0], now)

    def differences(self, then: Parts, now: Parts, renamed: dict[str, str]) -> Iterator[str]:
        """The labels of the parts that differ. What this run has in place of each id is added to `renamed`."""
        for label in then | now:
            pairs = self.match(then[label], now[label]) if label in then and label in now else None
            if pairs is None or not all(self._rename(renamed, *pair) for pair in pairs):
                yield label

    def _rename(self, renamed: dict[str, str], old: str, new: str) -> bool:
        """Two ids may not become one, nor one id two."""
        if self._is_sure(old) and renamed.get(old) != new and (old in renamed or new in renamed.values()):
            return False
        if old != new and len(old) >= _SHORTEST_RENAMED:
            renamed[old] = new
        return True

    def _is_sure(self, old: str) -> bool:
        return len(old) >= SURE and old in self._made_then

    def bind(self, renamed: dict[str, str]) -> None:
        self.bound |= {old: new for old, new in renamed.items() if self._is_sure(old)}

    def key(self, parts: Parts) -> int:
        """Of the recorded requests, those with the same key are tried first."""
        return hash(re.sub(r"\d", "", re.sub(r"[\w-]{8,}+", "", "\n".join(parts.values()))))

    def varying(self, text: str, typed: str, scripted: str) -> list[str]:
        """The parts that another run would have otherwise. `typed` is the spec, and `scripted` all that it is told."""
        named = (found[0] for each in (*self._ignored, OF_THE_PROCESS) for found in re.finditer(each, text))
        readings = (each for each in re.findall(READING, in_one_word(text)) if not is_round(each))
        ids = [*re.findall(any_of(self._made_then), text), *self._made_now.found_in([text])]
        return [*(part for part in (*named, *readings) if part not in typed), *ids]

    def digest(self, text: str, known: Iterable[str]) -> str:
        """Under which its embedding is stored. `known` are the recorded texts that have an id or a time."""
        return digest_of(next((each for each in known if self.match(each, text) is not None), text))
