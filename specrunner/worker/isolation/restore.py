"""Undoes what a snapshot has seen change. Without fork, that saves a new process and all of its imports.

Nothing is taken on trust: afterwards the snapshot compares everything again, as it does after any test.
"""

import collections
import functools
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import BuiltinFunctionType, CellType, FunctionType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

from specrunner.adapters.parts import names_in
from specrunner.harness.user_code import is_users_file
from specrunner.intercept import waiting
from specrunner.worker.isolation.kinds import CACHED_FUNCTION, is_trusted
from specrunner.worker.isolation.reachable import LibraryClass, ReachableObjects
from specrunner.worker.isolation.settings import SavedSettings
from specrunner.worker.isolation.snapshot import GONE, Snapshot, is_a_cache, pickled, same

# Native code that is known to remember nothing between calls.
_PURE = ("orjson", "ujson", "ormsgpack", "xxhash", "uuid_utils", "rapidfuzz", "lxml", "markupsafe")


class Change(NamedTuple):
    """What has become of one object."""

    item: Any
    added: list[Any]
    """The values that undoing it would drop."""
    undo: Callable[[], None]


class RestorableSnapshot(Snapshot):
    """The state after the agent's import, which can be brought back after a test."""

    def _reach(self) -> ReachableObjects:
        return ReachableObjects(self._roots, is_thorough=True)

    def _look(self) -> None:
        super()._look()
        self._saved_settings = SavedSettings()
        self._contents = [(each, held) for each in self._held.others if (held := _content(each)) is not None]

    def restore(self, imported: list[str]) -> bool:
        """Whether all is as it was again. `imported` are the modules that the test was the first to import."""
        if not self._is_restorable() or self.calls_native_code or not all(map(is_trusted, imported)):
            return False
        if not self._undo_changes(bool(imported)):
            return False
        if not imported:
            self._saved_settings.put_back()
        return self.is_unchanged()

    def _undo_changes(self, has_imported: bool) -> bool:
        changes, held = list(self._changes()), self._held
        for change in changes:
            # Such a library is not watched in depth. And a module may have entered itself somewhere, only once.
            owner = held.owners.get(id(change.item))
            if owner in (ModuleType, LibraryClass) or (has_imported and id(change.item) in held.of_libraries):
                return False
        # To drop a connection or a generator is not to undo it.
        dropped = ReachableObjects((each for change in changes for each in change.added), known=held.seen)
        if not dropped.is_complete or pickled(dropped.opaque) is None:
            return False
        for change in changes:
            change.undo()
        return True

    def _is_restorable(self) -> bool:
        return not (self._is_incomplete or waiting.has_connected) and threading.active_count() == 1

    @functools.cached_property
    def calls_native_code(self) -> bool:
        """Such a function may keep state that no snapshot sees, as `duckdb.sql` keeps its tables."""
        functions = (each for each in self._held.seen.values() if type(each) is FunctionType)
        own = (each for each in functions if is_users_file(each.__code__.co_filename))
        return any(_is_native(value) for function in own for value in _named_by(function))

    def _changes(self) -> Iterator[Change]:
        held = self._held
        for now, then, keys in self._changed_dicts():
            if owner := held.owners.get(id(now)):
                keys = [key for key in keys if not is_a_cache(owner, str(key), then.get(key), now.get(key))]
                undo = functools.partial(_put_names, now, held.classes.get(id(now)), then, keys)
            else:
                undo = functools.partial(_put_entries, now, then)
            if keys or not owner:
                yield Change(now, [*keys, *(dict.get(now, key) for key in keys)], undo)
        for item, before in zip(held.sets, self._sets, strict=True):
            if item != before:
                yield Change(item, list(item), functools.partial(_put_content, item, list(before)))
        for item, content in self._contents:
            if not same(added := _content(item) or [], content):
                yield Change(item, added, functools.partial(_put_content, item, content))


def _content(item: Any) -> list[Any] | None:
    """None for what cannot be filled again."""
    kind = type(item)
    if base := _sequence_base(kind):
        return list(base.__iter__(item))
    if kind is CACHED_FUNCTION:
        return [GONE] * item.cache_info().currsize
    return [_read(slot, item) for slot in slots] if (slots := _slots(kind)) else None


def _put_content(item: Any, content: list[Any]) -> None:
    kind = type(item)
    if base := _sequence_base(kind):
        base.clear(item)
        (base.update if base is set else base.extend)(item, content)
    elif kind is CACHED_FUNCTION:
        item.cache_clear()
    else:
        for slot, value in zip(_slots(kind), content, strict=True):
            if _read(slot, item) is not value:
                slot.__delete__(item) if value is GONE else slot.__set__(item, value)


def _sequence_base(kind: type) -> Any:
    return next((each for each in (list, set, collections.deque) if issubclass(kind, each)), None)


def _slots(kind: type) -> list[Any]:
    if kind is CellType:
        return [vars(CellType)["cell_contents"]]
    declaring = (vars(base) for base in kind.__mro__ if vars(base).get("__slots__"))
    return [each for names in declaring for each in names.values() if type(each) is MemberDescriptorType]


def _read(slot: Any, item: Any) -> Any:
    with suppress(AttributeError, ValueError):
        return slot.__get__(item)
    return GONE


def _put_entries(now: dict[Any, Any], then: dict[Any, Any]) -> None:
    kind: Any = collections.OrderedDict if isinstance(now, collections.OrderedDict) else dict
    kind.clear(now)
    for key, value in then.items():
        kind.__setitem__(now, key, value)


def _put_names(now: dict[str, Any], of_class: type | None, then: dict[str, Any], keys: list[str]) -> None:
    """A class must be told, as Python caches what it finds there."""
    for key in keys:
        if (value := then.get(key, GONE)) is GONE:
            type.__delattr__(of_class, key) if of_class else now.pop(key)
        elif of_class:
            type.__setattr__(of_class, key, value)
        else:
            now[key] = value


def _named_by(function: FunctionType) -> list[Any]:
    names = set(names_in(function.__code__))
    found = [function.__globals__.get(name, sys.modules.get(name)) for name in names]
    return found + [vars(each).get(name) for each in found if issubclass(type(each), ModuleType) for name in names]


def _is_native(value: Any) -> bool:
    value = inspect.unwrap(value) if type(value) in (FunctionType, functools.partial) else value
    if not (issubclass(type(value), BuiltinFunctionType) or type(value).__name__ == "cython_function_or_method"):
        return False
    module = str(value.__module__)
    return not (is_trusted(module) or module.partition(".")[0] in _PURE)
