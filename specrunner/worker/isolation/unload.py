"""Takes the user's code out of a process, and leaves its libraries as they were before that code was imported."""

import atexit
import functools
import gc
import sys
import weakref
from typing import Any

from specrunner.harness.user_code import is_users_module
from specrunner.worker.isolation.reachable import ReachableObjects
from specrunner.worker.isolation.restore import RestorableSnapshot
from specrunner.worker.isolation.snapshot import pickled


class _Marker:
    """It lives as long as the globals of a module do, which every function of that module holds."""


class LibrarySnapshot(RestorableSnapshot):
    """The state of a process that has imported libraries only."""

    def __init__(self) -> None:
        super().__init__(())

    def _reach(self) -> ReachableObjects:
        held = ReachableObjects(self._roots, is_thorough=True, has_all_libraries=True)
        # Some library always has such an object. It counts only if the user's code can reach it.
        self._unseen = {id(each) for each in held.opaque if pickled([each]) is None}
        held.opaque = [each for each in held.opaque if id(each) not in self._unseen]
        return held

    def sees_all_of(self, agent: RestorableSnapshot) -> bool:
        """Whether every change that this agent can make to a library would be noticed."""
        held = agent._held
        return held.is_complete and self._unseen.isdisjoint(map(id, held.opaque)) and not agent.calls_native_code

    def unload(self) -> bool:
        """Whether the user's code is gone without a trace. If not, the process is good for nothing more."""
        new = [name for name in list(sys.modules) if name not in self._modules]
        if not (self._is_restorable() and all(_is_users(sys.modules[name]) for name in new)):
            return False
        changes = list(self._changes())
        # A patch of ours is installed once only.
        if any(
            _is_our_patch(each) for change in changes if id(change.item) in self._held.owners for each in change.added
        ):
            return False
        markers = [_take_out(name) for name in new]
        self._saved_settings.put_back()
        self._leftovers.clear()
        while changes:
            changes.pop().undo()
        # No worker ends in a way that would run these.
        atexit._clear()
        for cache in self._held.caches:
            cache.cache_clear()
        gc.collect()
        # If one is alive, a library holds on to the user's code in a place that was not watched.
        is_gone = not any(marker() for marker in markers) and self.is_unchanged()
        gc.freeze()
        return is_gone


def _is_users(module: Any) -> bool:
    """A package without an __init__.py has no code of its own."""
    return is_users_module(module) or type(getattr(module, "__path__", None)).__name__ == "_NamespacePath"


def _take_out(name: str) -> "weakref.ref[_Marker]":
    return weakref.ref(vars(sys.modules.pop(name)).setdefault("__specrunner__", _Marker()))


def _is_our_patch(value: Any) -> bool:
    value = value.func if type(value) is functools.partial else value
    return type(value) is type(_is_our_patch) and str(value.__globals__.get("__name__")).startswith("specrunner.")
