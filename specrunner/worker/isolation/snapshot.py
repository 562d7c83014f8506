"""Tells whether a process is still as it was when the agent had just been imported.

It compares what each of the agent's objects refers to, by identity. Whatever it cannot see into counts as changed:
a wrong "changed" costs a fork, and a wrong "unchanged" would let one test decide another.
"""

import collections
import copyreg
import functools
import gc
import io
import operator
import pickle
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

from specrunner.harness.user_code import is_users_module
from specrunner.worker.isolation.kinds import ATOMS, is_library, is_trusted
from specrunner.worker.isolation.reachable import LibraryClass, ReachableObjects
from specrunner.worker.isolation.settings import Leftovers, log_handlers, read_settings, tls_settings

_LARGEST_PICKLE = 100_000
_DICTS_IN_A_GROUP = 200
GONE = object()


class _Dicts:
    """Many dicts, compared at one go."""

    def __init__(self, dicts: list[dict[Any, Any]]) -> None:
        self.dicts, self._copies = dicts, [dict(dict.items(each)) for each in dicts]
        self._entries, self._lengths = _entries(self._copies), list(map(len, self._copies))

    def are_unchanged(self) -> bool:
        return list(map(dict.__len__, self.dicts)) == self._lengths and same(_entries(self.dicts), self._entries)

    def changed(self) -> Iterator[tuple[dict[Any, Any], dict[Any, Any], list[Any]]]:
        """Each as it is and as it was, with the keys that differ. There are none if only the order does."""
        for now, then in zip(self.dicts, self._copies, strict=True):
            if not same(_entries([now]), _entries([then])):
                keys = dict.keys(now) | then.keys()
                yield now, then, [key for key in keys if dict.get(now, key, GONE) is not then.get(key, GONE)]


class Snapshot:
    """The state of the process, and of all that the agent can reach, at one moment."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self._leftovers = Leftovers()
        self._roots = [
            *roots,
            self._leftovers.loop,
            *log_handlers(),
            *filter(is_users_module, list(sys.modules.values())),
        ]
        self._modules, self._settings = set(sys.modules), read_settings()
        self._look()

    def _reach(self) -> ReachableObjects:
        return ReachableObjects(self._roots)

    def _look(self) -> None:
        self._held = held = self._reach()
        self._sets = list(map(set, held.sets))
        self._sized = [each for each in held.others if isinstance(each, list | set | collections.deque)]
        self._pickled = pickled(held.opaque)
        self._is_incomplete = not held.is_complete or self._pickled is None
        self._referents, self._values = gc.get_referents(*held.others), self._read_values()
        dicts = held.dicts
        self._groups = [_Dicts(dicts[at : at + _DICTS_IN_A_GROUP]) for at in range(0, len(dicts), _DICTS_IN_A_GROUP)]

    def _changed_dicts(self) -> Iterator[tuple[dict[Any, Any], dict[Any, Any], list[Any]]]:
        return chain.from_iterable(group.changed() for group in self._groups if not group.are_unchanged())

    def _read_values(self) -> list[Any]:
        held = self._held
        # An item that moves from one list to the next leaves their referents, taken together, as they were.
        return [*map(len, self._sized), *(lock.locked() for lock in held.locks), *map(tls_settings, held.tls_contexts)]

    def new_modules(self) -> list[str]:
        """The modules imported since this was last asked."""
        if len(sys.modules) == len(self._modules):
            return []
        new = [name for name in list(sys.modules) if name not in self._modules]
        self._modules = set(sys.modules)
        # Their state is not under watch.
        self._is_incomplete |= any(map(is_users_module, map(sys.modules.get, new)))
        self._is_incomplete |= not self._held.imported_late.isdisjoint(new)
        return new

    def is_unchanged(self) -> bool:
        """It first clears away the leftovers that are not worth a new worker."""
        self._leftovers.clear()
        held = self._held
        if self._is_incomplete or read_settings() != self._settings or pickled(held.opaque) != self._pickled:
            return False
        if self._read_values() != self._values or held.sets != self._sets:
            return False
        if not same(gc.get_referents(*held.others), self._referents):
            return False
        if all(map(_Dicts.are_unchanged, self._groups)):
            return True
        if (cached := self._newly_cached()) is None:
            return False
        if all(type(value) in ATOMS for value in cached):
            self._groups = [each if each.are_unchanged() else _Dicts(each.dicts) for each in self._groups]
        else:
            self._look()
        return not self._is_incomplete

    def restore(self, imported: list[str]) -> bool:
        """Where a fork is at hand, nothing is undone."""
        return False

    def _newly_cached(self) -> list[Any] | None:
        """The values that caches have gained, or None if anything else has changed."""
        cached: list[Any] = []
        for now, then, changed in self._changed_dicts():
            if (owner := self._held.owners.get(id(now))) is None:
                return None
            if not all(is_a_cache(owner, str(key), then.get(key), now.get(key)) for key in changed):
                return None
            cached += map(now.get, changed)
        return cached


def is_a_cache(owner: type, key: str, old: Any, new: Any) -> bool:
    """Python and libraries work some things out on first use, and keep them."""
    if owner.__module__ in ("http.cookiejar", "requests.cookies"):
        return key == "_now"
    if key == "_state" and any(base.__module__ in ("httpx", "httpx2") for base in owner.__mro__):
        return bool(new.name == "OPENED")
    if owner is LibraryClass:
        return key.startswith("_") and not isinstance(new, FunctionType)
    if old is not None:
        return False
    if owner in (type, ModuleType) and key.startswith("__") and key.endswith("__"):
        return True
    if owner is ModuleType:
        # A submodule, or a name that its package imports on first use.
        return isinstance(new, ModuleType) or (callable(new) and is_trusted(str(getattr(new, "__module__", ""))))
    declaring = (
        base for base in owner.__mro__[::-1] if key in vars(base) or key in vars(base).get("__private_attributes__", ())
    )
    definer = next(declaring, owner)
    is_lazy = isinstance(vars(definer).get(key), functools.cached_property) or key.startswith("_")
    return is_lazy and is_library(definer.__module__)


def _entries(dicts: list[dict[Any, Any]]) -> list[Any]:
    return [*chain.from_iterable(map(dict.keys, dicts)), *chain.from_iterable(map(dict.values, dicts))]


def same(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second))


class _Pickler(pickle.Pickler):
    """It never looks for the module that has an object. That asks every module, and some import when asked."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType | BuiltinFunctionType):
            return NotImplemented if value is int else (int, (id(value),))
        reducer: Any = copyreg.dispatch_table.get(type(value))
        reduced = reducer(value) if reducer else value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
        return (int, (id(value),)) if isinstance(reduced, str) else reduced


def pickled(objects: list[Any]) -> bytes | None:
    if not objects:
        return b""
    try:
        _Pickler(data := io.BytesIO()).dump(objects)
    except Exception:
        return None
    return data.getvalue() if data.tell() <= _LARGEST_PICKLE else None
