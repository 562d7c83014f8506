"""Runs a function just before a module is first imported, so that no agent gets a library without its patches."""

import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, cast


def before_import(module: str, prepare: Callable[[], None]) -> None:
    """`prepare` may import the module itself."""
    if module in sys.modules:
        prepare()
    else:
        _hook.waiting.setdefault(module, []).append(prepare)


class _Hook:
    """A finder and a loader. It takes the place of a module's own loader once, and then steps aside."""

    def __init__(self) -> None:
        self.waiting: dict[str, list[Callable[[], None]]] = {}
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if (waiting := self.waiting.pop(name, None)) is None:
            return None
        if spec := importlib.util.find_spec(name):
            spec.loader = cast(Any, self)
        self.waiting[name] = waiting
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """Python goes on with whichever module has this name afterwards."""
        del sys.modules[module.__name__]
        for prepare in self.waiting.pop(module.__name__):
            prepare()
        importlib.import_module(module.__name__)


_hook = _Hook()
