"""Finds the texts that several entries have, so that each is stored once, under a name that lasts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, groupby, pairwise

from specrunner.snapshots.entries import Entry
from specrunner.snapshots.file_format import Piece

_TAKEN_WHOLE = ("settings", "tool", "output schema")
_ALWAYS_SHARED = (*_TAKEN_WHOLE, "system message")
# A shorter text is easier to read where it stands.
_SHORTEST_SHARED = 100
# A shorter line, such as a blank one or a heading, is in many texts that have nothing to do with one another.
_SHORTEST_TELLING = 20


def share(entries: Iterable[Entry], earlier: dict[str, str]) -> tuple[dict[Entry, list[Piece]], dict[str, str]]:
    """The pieces of each entry, and the shared texts by name. A text that has changed keeps its `earlier` name."""
    uses = Counter(entries)
    holders: dict[str, set[int]] = defaultdict(set)
    for number, entry in enumerate(uses):
        for line in () if entry.kind in _TAKEN_WHOLE else entry.text.split("\n"):
            holders[line].add(number)
    group_of = {line: hash(frozenset(numbers)) for line, numbers in holders.items()}
    parts = {entry: list(_parts_of(entry, group_of)) for entry in uses}
    times: Counter[str] = Counter()
    kinds: dict[str, str] = {}
    for entry, texts in parts.items():
        for text in texts:
            times[text] += uses[entry]
            if len(text) >= _SHORTEST_SHARED or (entry.kind in _ALWAYS_SHARED and text.strip()):
                kinds.setdefault(text, entry.kind)
    names = _named({text: kind for text, kind in sorted(kinds.items()) if times[text] > 1}, earlier)

    def pieces(text: str) -> list[Piece]:
        return [Piece(names[text], True)] if text in names else list(map(Piece, text.split("\n")))

    written = {entry: [piece for text in texts for piece in pieces(text)] for entry, texts in parts.items()}
    return written, {name: text for text, name in names.items()}


def _parts_of(entry: Entry, group_of: dict[str, int]) -> Iterator[str]:
    """Runs of lines that stand in the same texts. So a prompt's template is apart from what is filled into it."""
    if entry.kind in _TAKEN_WHOLE:
        yield entry.text
        return
    lines = entry.text.split("\n")
    groups = [group_of[line] for line in lines]
    telling = [index for index, line in enumerate(lines) if len(line) >= _SHORTEST_TELLING]
    for start, end in pairwise(telling):
        is_constant = all(not line.strip() or group_of[line] == groups[start] for line in lines[start:end])
        if groups[start] == groups[end] and is_constant:
            groups[start:end] = [groups[start]] * (end - start)
    for _, run in groupby(zip(groups, lines, strict=True), lambda pair: pair[0]):
        yield "\n".join(line for _, line in run)


def _named(kinds: dict[str, str], earlier: dict[str, str]) -> dict[str, str]:
    names = {text: name for name, text in earlier.items() if text in kinds}
    taken = set(names.values())
    free: dict[str, dict[str, set[str]]] = defaultdict(dict)
    for name in sorted(earlier.keys() - taken):
        free[re.sub(r" \d+$", "", name)][name] = set(earlier[name].split())
    numbers = defaultdict[str, Iterator[int]](lambda: count(2))
    for text, kind in kinds.items():
        if text in names:
            continue
        name = stem = f"tool {text.partition(chr(10))[0].strip()}" if kind == "tool" else kind
        if (likest := _likest(set(text.split()), free[stem])) is not None:
            del free[stem][name := likest]
        while name in taken or name in free[stem]:
            name = f"{stem} {next(numbers[stem])}"
        taken.add(names.setdefault(text, name))
    return names


def _likest(words: set[str], candidates: dict[str, set[str]]) -> str | None:
    """Among the first so many, as thousands may have changed at once."""
    some = list(zip(range(200), candidates.items(), strict=False))
    scored = ((len(words & other) / (len(words | other) or 1), -index, name) for index, (name, other) in some)
    return max(scored)[2] if some else None
