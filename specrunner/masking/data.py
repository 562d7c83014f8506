"""Masks plain data and dataclasses."""

import dataclasses
import functools
import re
from typing import Any, TypeVar

from specrunner.masking import fields, names, shapes, store
from specrunner.masking.names import Secrecy, secrecy
from specrunner.masking.store import MASK
from specrunner.masking.text import learn_from_text, remember, replaced

# Below these, the keys are the agent's own and say what a value is. Other keys are those of our formats.
_AGENTS_DATA = frozenset(("args", "parsed", "state", "structured", "value", "query", "headers", "context", "config"))
_ONLY_NAMES = re.sub(rb"[^\w-]", b" ", bytes(range(256)))
T = TypeVar("T")


class Verbatim(str):
    """Text of our own making, such as Base64, which a pattern under `redact` could fit only by chance."""


def mask_within(value: T) -> T:
    """Mask every text inside it. What two parts share stays shared."""
    before = store.count()
    masked: T = _Walk().visit(value)
    # A later part may have shown that something in an earlier one is a secret.
    return masked if store.count() == before else _Walk().visit(value)


def learn_within(*agents_data: Any) -> None:
    _Walk().visit(agents_data, "")


class _Walk:
    """One pass over some data. `name` is the key that an item stands under, or None outside the agent's own data."""

    def __init__(self) -> None:
        self._done: dict[tuple[int, str | None], Any] = {}

    def visit(self, item: Any, name: str | None = None) -> Any:
        if item is None or isinstance(item, bool | Verbatim) or (name is None and isinstance(item, int | float)):
            return item
        if (key := (id(item), name)) not in self._done:
            self._done[key] = self._rebuild(item, name)
        return self._done[key]

    def _rebuild(self, item: Any, name: str | None) -> Any:
        if isinstance(item, str):
            named = remember(item, fields.in_value(name, item, secrecy(name))) if name else []
            return replaced(item, [*named, *learn_from_text(item), *store.spans(item)])
        if isinstance(item, int | float):
            is_too_small = len(str(item)) < 6 and secrecy(name) < Secrecy.REDACTED
            return item if is_too_small or MASK not in self._rebuild(str(item), name) else MASK
        if isinstance(item, dict):
            return {self.visit(key): self.visit(each, _name_under(name, str(key))) for key, each in item.items()}
        if isinstance(item, list | tuple):
            return type(item)(self.visit(each, name) for each in item)
        if dataclasses.is_dataclass(item) and not isinstance(item, type):
            parts = (field.name for field in dataclasses.fields(item))
            return type(item)(*(self.visit(getattr(item, part), _name_under(None, part)) for part in parts))
        return item


def _name_under(outer: str | None, key: str) -> str | None:
    if outer is None:
        return "" if key in _AGENTS_DATA else None
    return outer if secrecy(outer) == Secrecy.REDACTED else key


def is_in(pickled: bytes) -> bool:
    """A quick way to tell that there is nothing to mask."""
    text = pickled.decode(errors="replace")
    return (
        bool(names.redacted)
        or shapes.may_be_in(text)
        or ("://" in text and "@" in text)
        or any(store.spans(text))
        or any(map(_may_name_a_secret, pickled.translate(_ONLY_NAMES).split()))
    )


@functools.lru_cache(maxsize=4096)
def _may_name_a_secret(word: bytes) -> bool:
    # The byte before a text gives its length, and may be a letter.
    return bool(secrecy(word.decode()) or secrecy(word[1:].decode()))
