"""Notes which libraries an agent imports, so that another process can import them ahead of the user's code."""

import dis
import importlib
import operator
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from types import FrameType, ModuleType
from typing import Any

from specrunner.harness.user_code import is_users_module
from specrunner.intercept.callers import is_users_frame
from specrunner.intercept.environment import replace_variables
from specrunner.worker.protocol import ImportStep

_SET_ATTRIBUTE, _SET_ITEM = dis.opmap["STORE_ATTR"], dis.opmap["STORE_SUBSCR"]


def libraries_among(names: Iterable[str]) -> list[str]:
    modules = {name: sys.modules.get(name) for name in names}
    return [name for name, each in modules.items() if getattr(each, "__spec__", None) and not is_users_module(each)]


def import_each(names: Iterable[str]) -> None:
    for name in names:
        with suppress(Exception):
            importlib.import_module(name)


class _Notes:
    """A finder that finds nothing. A library may read the environment as it is imported, so that is noted too."""

    def __init__(self) -> None:
        self.steps: list[ImportStep] = []
        self._raw_variables: object = None
        self._folder, self._is_over = os.getcwd(), False

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        frame: Any = sys._getframe(1)
        while "importlib" in frame.f_globals.get("__name__", ""):
            frame = frame.f_back
        # From here on, a library might find something that the user's code has put there for it.
        self._is_over |= is_users_frame(frame) and (_has_set_something(frame) or os.getcwd() != self._folder)
        if not self._is_over:
            if vars(os.environ)["_data"] != self._raw_variables or sys.path != self.steps[-1].path:
                self.begin_step()
            self.steps[-1].modules.append(name)

    def begin_step(self) -> None:
        self._raw_variables = dict(vars(os.environ)["_data"])
        self.steps.append(ImportStep([], dict(os.environ), list(sys.path)))


def _has_set_something(frame: FrameType | None) -> bool:
    """Whether a file that is being imported has run a line like `library.name = ...` or `sys.modules[...] = ...`."""
    while frame and frame.f_globals.get("__name__") != "specrunner.worker.server":
        if is_users_frame(frame) and (code := frame.f_code).co_name == "<module>":
            done = code.co_code[: frame.f_lasti : 2]
            if _SET_ATTRIBUTE in done or (_SET_ITEM in done and "modules" in code.co_names):
                return True
        frame = frame.f_back
    return False


@contextmanager
def noting_imports() -> Iterator[list[ImportStep]]:
    """The last step has no modules, and tells how things stood at the end."""
    sys.meta_path.insert(0, notes := _Notes())
    try:
        yield notes.steps
    finally:
        with suppress(ValueError):
            sys.meta_path.remove(notes)
        for step in notes.steps:
            step.modules[:] = libraries_among(step.modules)
        notes.steps[:] = [step for step in notes.steps if step.modules]
        notes.begin_step()


def import_ahead(steps: Iterable[ImportStep], is_harmless: Callable[[], bool]) -> list[str]:
    """It stops at the first import that is not harmless, and gives the modules which that one brought in."""
    variables, path = dict(os.environ), list(sys.path)
    for step in steps:
        replace_variables(step.variables)
        sys.path[:] = step.path
        for name in step.modules:
            if name not in sys.modules:
                before = set(sys.modules)
                import_each([name])
                new = sys.modules.keys() - before
                if not is_harmless() or any(is_users_module(sys.modules.get(each)) for each in new):
                    return [name, *new]
        # What the libraries set stays. The user's code will set the rest again.
        variables.update(os.environ.items() - step.variables.items())
        path += [each for each in sys.path if each not in step.path]
    replace_variables(variables)
    sys.path[:] = path
    return []


class Definitions:
    """The modules that are loaded, and the functions, classes and modules that each has by name."""

    def __init__(self) -> None:
        self._modules = dict(sys.modules)
        spaces = [vars(each) for each in self._modules.values() if issubclass(type(each), ModuleType)]
        found = [
            (names, name, value)
            for names in spaces
            for name, value in names.items()
            if callable(value) or type(value) is ModuleType
        ]
        self._spaces, self._names, self._values = zip(*found, strict=True)

    def were_replaced_too_late(self) -> bool:
        """Whether the user's code replaced one that another library had taken already, and would not have otherwise."""
        if any(sys.modules.get(name) is not module for name, module in self._modules.items()):
            return True
        are_kept = list(map(operator.is_, map(dict.get, self._spaces, self._names), self._values))
        if all(are_kept):
            return False
        found = list(zip(map(_package, self._spaces), map(id, self._values), are_kept, strict=True))
        replaced = {value: package for package, value, is_kept in found if not is_kept}
        return any(is_kept and replaced.get(value, package) != package for package, value, is_kept in found)


def _package(names: dict[str, Any]) -> str:
    """The standard library counts as one, and so does not take anything from itself too early."""
    package = str(names.get("__name__")).partition(".")[0]
    return "" if package in sys.stdlib_module_names or package == "specrunner" else package
