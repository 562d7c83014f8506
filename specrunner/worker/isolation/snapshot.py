"""Tells whether a process is still as it was when the agent had just been imported.

It compares what each of the agent's objects refers to, by identity. Whatever it cannot see into counts as changed:
a wrong "changed" costs a fork, and a wrong "unchanged" would let one test decide another.
"""

import collections
import functools
import gc
import operator
import pickle
import sys
from collections.abc import Iterable
from itertools import chain
from types import FunctionType, ModuleType
from typing import Any

from specrunner.harness.user_code import is_users_module
from specrunner.worker.isolation.reachable import ATOMS, LibraryClass, ReachableObjects, is_library, is_trusted
from specrunner.worker.isolation.settings import Leftovers, log_handlers, read_settings, tls_settings

_LARGEST_PICKLE = 100_000
_GONE = object()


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

    def _look(self) -> None:
        self._held = held = ReachableObjects(self._roots)
        self._sized = [each for each in held.others if isinstance(each, list | set | collections.deque)]
        self._pickled = _pickled(held.opaque)
        self._is_incomplete = not held.is_complete or self._pickled is None
        self._referents, self._values = gc.get_referents(*held.others), self._read_values()
        self._remember_dicts()

    def _remember_dicts(self) -> None:
        self._copies = [dict(dict.items(each)) for each in self._held.dicts]
        self._entries, self._lengths = _entries(self._copies), list(map(len, self._copies))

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
        if self._is_incomplete or read_settings() != self._settings or _pickled(held.opaque) != self._pickled:
            return False
        if self._read_values() != self._values or not _same(gc.get_referents(*held.others), self._referents):
            return False
        if list(map(dict.__len__, held.dicts)) == self._lengths and _same(_entries(held.dicts), self._entries):
            return True
        if (cached := self._newly_cached()) is None:
            return False
        if all(type(value) in ATOMS for value in cached):
            self._remember_dicts()
        else:
            self._look()
        return not self._is_incomplete

    def _newly_cached(self) -> list[Any] | None:
        """The values that caches have gained, or None if anything else has changed."""
        cached: list[Any] = []
        for now, then in zip(self._held.dicts, self._copies, strict=True):
            if _same([*dict.keys(now), *dict.values(now)], [*then, *then.values()]):
                continue
            if (owner := self._held.owners.get(id(now))) is None:
                return None
            changed = [key for key in now.keys() | then.keys() if now.get(key, _GONE) is not then.get(key, _GONE)]
            if not all(_is_a_cache(owner, str(key), then.get(key), now.get(key)) for key in changed):
                return None
            cached += map(now.get, changed)
        return cached


def _is_a_cache(owner: type, key: str, old: Any, new: Any) -> bool:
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


def _same(first: list[Any], second: list[Any]) -> bool:
    return len(first) == len(second) and all(map(operator.is_, first, second))


def _pickled(objects: list[Any]) -> bytes | None:
    try:
        data = pickle.dumps(objects) if objects else b""
    except Exception:
        return None
    return data if len(data) <= _LARGEST_PICKLE else None
