"""Tells how a run differs from its snapshot."""

import difflib
import hashlib
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from specrunner.snapshots.entries import Entries, Entry
from specrunner.transcript import common_start

# difflib is quadratic.
_MOST_ENTRIES = 2000
_NAMES = {"system message": "system prompt", "as before": "history"}


class Change(NamedTuple):
    """One difference. `position` is that of the stored entry at which it lies."""

    cause: str
    old: str
    new: str
    position: int
    reaches_the_end: bool = False
    is_a_stretch: bool = False
    """Whether entries of other kinds now stand in the place of some."""

    @property
    def key(self) -> str:
        """It is the same wherever the same words have changed, whatever else those texts hold."""
        old, new = Counter(self.old.split()), Counter(self.new.split())
        words = (sorted(old - new), sorted(new - old)) if old != new else (self.old, self.new)
        return hashlib.sha256(ascii(words).encode()).hexdigest()[:16]


def changes(old: Entries, new: Entries, is_cut_short: bool = False) -> list[Change]:
    """In order. But where the rest of the run differs all at once, another route says best why."""
    found = list(_in_order(old, new))
    at = next((index for index, each in enumerate(found) if each.reaches_the_end or each.is_a_stretch), len(found))
    return [*found[:at], *_of_route(old, new, is_cut_short), *found[at:]]


def _of_route(old: Entries, new: Entries, is_cut_short: bool) -> Iterator[Change]:
    places = ([at for at, entry in enumerate(entries) if entry.label == "route"] for entries in (old, new))
    for before, after in zip(*places, strict=False):
        was, now = ([set(step.split(" + ")) for step in each.text.split(", ")] for each in (old[before], new[after]))
        # A run that was stopped has only the start of its route, and perhaps a part of its last step.
        is_a_start = is_cut_short and len(now) <= len(was) and all(map(set.issubset, now, was))
        if was != now and not is_a_start:
            yield Change("the route has changed", old[before].text, new[after].text, before)
            return


def _in_order(old: Entries, new: Entries) -> Iterator[Change]:
    start = common_start(old, new)
    sides = old[start : start + _MOST_ENTRIES], new[start : start + _MOST_ENTRIES]
    for kind, *edges in difflib.SequenceMatcher(None, *sides, autojunk=False).get_opcodes():
        i, j, k, m = (start + each for each in edges)
        if kind == "equal":
            continue
        if list(map(_identity, old[i:j])) == list(map(_identity, new[k:m])):
            for before, after in zip(range(i, j), range(k, m), strict=True):
                verb = "have" if old[before].kind in ("settings", "headers") else "has"
                yield Change(f"{_named(new, after)} {verb} changed", old[before].text, new[after].text, before)
        else:
            cause = {"insert": "{} is new", "delete": "{} is gone", "replace": "the run has changed at {}"}[kind]
            what = _named(old, i) if kind == "delete" else _named(new, k)
            yield Change(cause.format(what), _shown(old[i:j]), _shown(new[k:m]), i, j == len(old), kind == "replace")


def _identity(entry: Entry) -> str:
    return entry.text.partition("\n")[0] if entry.kind == "tool" else entry.label


def _named(entries: Entries, index: int) -> str:
    """Such as: the system prompt of model call 2."""
    entry = entries[index]
    if entry.label.startswith(" "):
        owner = next((at for at in range(index, -1, -1) if not entries[at].label.startswith(" ")), None)
        what = f"tool {_identity(entry)}" if entry.kind == "tool" else _NAMES.get(entry.kind, entry.kind)
        return f"the {what}" if owner is None else f"the {what} of {_named(entries, owner)}"
    if entry.kind == "tool run":
        return f"the run of {entry.text.partition(' ')[0]}"
    if entry.kind in ("model call", "request", "search", "turn"):
        return f"{entry.kind} {[each.label for each in entries[: index + 1]].count(entry.label)}"
    return f"the {entry.kind}"


def _shown(entries: Entries) -> str:
    return "\n".join(f"{label}: {text}".replace("\n", "\n    ").rstrip() for label, text in entries)
