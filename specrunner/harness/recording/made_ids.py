"""The random values that a run has drawn, and the ids in a text that were written from them."""

import base64
import re
import threading
import uuid
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

_MOST_VALUES, _LONGEST = 10_000, 256
# A piece of this length is no coincidence. A shorter one counts only as the start or the end of a value.
SURE = 6
_SHORTEST_PIECE = 4
_CUT_IN_A_GROUP = r"[0-9a-f]{8}(-[0-9a-f]{4})*-[0-9a-f]{1,3}"
_lock = threading.Lock()


class MadeIds:
    """Noting a value is cheap. The ways to write it are worked out when a text is asked about."""

    def __init__(self) -> None:
        self._new: deque[Any] = deque(maxlen=_MOST_VALUES)
        self._letters: dict[int, deque[str]] = {}
        self._forms = "\n"

    def add(self, value: object) -> None:
        self._new.append(value)

    def add_letter(self, letter: str) -> None:
        """An id may be drawn letter by letter."""
        self._letters.setdefault(threading.get_ident(), deque(maxlen=_MOST_VALUES)).append(letter)

    def include(self, other: "MadeIds") -> None:
        self._forms += other._written()

    def __getstate__(self) -> dict[str, Any]:
        """As text, so that another process need not import the classes of the values."""
        return {"_new": deque(), "_letters": {}, "_forms": self._written()}

    def _written(self) -> str:
        """Every form of every value, each on a line."""
        with _lock:
            values = [self._new.popleft() for _ in range(len(self._new))]
            forms = (form for value in values for form in _forms_of(value) if len(form) <= 2 * _LONGEST)
            self._forms += "".join(f"{form}\n" for form in forms).lower()
        return self._forms + "".join(f"{''.join(each)}\n".lower() for each in list(self._letters.values()))

    def has(self, text: str) -> bool:
        return _is_in(self._written(), text.lower())

    def found_in(self, texts: Iterable[str]) -> list[str]:
        forms, found = self._written(), set()
        heads = {form[:SURE] for form in forms.split("\n")}
        for run in {run for text in texts for run in re.findall(r"(?a)[\w+/=.-]+", text)}:
            at, lower = 0, run.lower()
            while at < len(run):
                if length := _length_at(lower, at, forms, heads):
                    found.add(run[at : at + length])
                at += length or 1
        return sorted(found)


def _forms_of(value: Any) -> Iterator[str]:
    if isinstance(value, bytes):
        if len(value) <= _LONGEST:
            encodings = (base64.urlsafe_b64encode, base64.b64encode, base64.b32encode)
            yield from (value.hex(), *(encode(value).decode().rstrip("=") for encode in encodings))
            yield from _forms_of(uuid.UUID(bytes=value, version=4)) if len(value) == 16 else ()
    elif isinstance(value, int):
        if value.bit_length() <= 8 * _LONGEST:
            yield from (str(value), f"{value:x}") if value >> 16 else (str(value),)
    elif hasattr(value, "urn"):
        # Four digits at its edge would be some price or year too often.
        yield from (str(value), value.hex, f"#{value.int}#")
    else:
        yield str(value)


def _is_in(forms: str, piece: str) -> bool:
    if f"\n{piece.lstrip('0') or '0'}\n" in forms:
        return True
    if len(piece) >= SURE:
        return piece in forms
    edges = (f"\n{piece}", f"{piece}\n", *([f"{piece}#"] if len(piece) > _SHORTEST_PIECE else ()))
    return len(piece) >= _SHORTEST_PIECE and any(edge in forms for edge in edges)


def _length_at(run: str, at: int, forms: str, heads: set[str]) -> int:
    """Of the id that starts here, or 0."""
    word = None if run[at - 1 : at].isalnum() else re.compile(r"[a-z0-9]+").match(run, at)
    head = run[at : at + SURE]
    if len(head) == SURE and (head in heads or (word and head in forms)):
        longest = at + SURE
        while longest < len(run) and run[at : longest + 1] in forms:
            longest += 1
        # What follows a shortened id may go on like the whole one by chance.
        for end in range(longest, at + SURE - 1, -1):
            ends_a_word = run[end - 1].isalnum() and not run[end : end + 1].isalnum()
            if f"{run[at:end]}\n" in forms or (ends_a_word and not re.fullmatch(_CUT_IN_A_GROUP, run[at:end])):
                return end - at
        return longest - at if head in heads else 0
    return len(word[0]) if word and _is_in(forms, word[0]) else 0
