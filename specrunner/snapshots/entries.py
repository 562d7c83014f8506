"""What a snapshot is made of."""

import hashlib
import re
from typing import NamedTuple

# An editor or git could change these, or a reader would not see them.
_INVISIBLE = re.compile(r"(?m)[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ud800-\udfff]|[^\S\n]$")


class Entry(NamedTuple):
    """One fact about a run. The label of a detail starts with two spaces, and it belongs to the entry before it."""

    label: str
    text: str

    @property
    def kind(self) -> str:
        return self.label.strip()


Entries = tuple[Entry, ...]


def visible(text: str) -> str:
    return _INVISIBLE.sub(lambda found: f"<U+{ord(found[0]):04X}>", text)


def digest(entries: Entries) -> str:
    return hashlib.sha256("\0".join(part for entry in entries for part in entry).encode()).hexdigest()
