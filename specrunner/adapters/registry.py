"""The only place that names the adapters. Each is loaded when its framework is first imported, and not before."""

import importlib.util
import os
import pkgutil
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn, cast

from specrunner import patches
from specrunner.adapters.base import Adapter, Agent
from specrunner.adapters.parts import find_parts
from specrunner.adapters.python.agent import FunctionAgent
from specrunner.harness.model.exchange import Reply, Request
from specrunner.harness.project import Project
from specrunner.harness.user_imports import CannotLoad
from specrunner.load.find import project_file, spec_files
from specrunner.spec.real_models import RealModel

if TYPE_CHECKING:
    from specrunner.adapters.langchain.adapter import LangChain

# By the name of its folder and of its group of patches: its class, and the packages whose import calls for it.
_FRAMEWORKS = {"langchain": ("LangChain", ("langchain", "langchain_core", "langgraph", "langsmith"))}


class Adapters:
    """The adapters of one process. It is also an import hook, so that no agent gets a framework without its patches."""

    def __init__(self, give_up: Callable[[patches.PatchFailed], NoReturn]) -> None:
        """`give_up` ends the process, as an exception from an import would be the agent's to catch."""
        self._give_up, self._traces = give_up, False
        self._waiting = {package: name for name, (_, packages) in _FRAMEWORKS.items() for package in packages}
        self.loaded: dict[str, Adapter] = {}
        sys.meta_path.insert(0, self)
        for name in {self._waiting[package] for package in self._waiting.keys() & sys.modules.keys()}:
            self._get(name)

    def _get(self, name: str) -> Adapter:
        if name not in self.loaded:
            self._waiting = {package: each for package, each in self._waiting.items() if each != name}
            try:
                patches.install(name)
            except patches.PatchFailed as error:
                self._give_up(error)
            self.loaded[name] = pkgutil.resolve_name(f"{__package__}.{name}.adapter:{_FRAMEWORKS[name][0]}")()
            self.loaded[name].set_tracing(self._traces)
        return self.loaded[name]

    @property
    def default(self) -> "LangChain":
        """It builds what a spec describes and no agent brings: an agent in YAML, a tool, a model or messages."""
        return cast("LangChain", self._get("langchain"))

    def find_spec(self, package: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if (name := self._waiting.pop(package, None)) is None:
            return None
        if spec := importlib.util.find_spec(package):
            spec.loader, spec.loader_state = cast(Any, self), name
        self._waiting[package] = name
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        """Python goes on with whichever module has this name afterwards."""
        assert module.__spec__
        del sys.modules[module.__name__]
        self._get(module.__spec__.loader_state)
        importlib.import_module(module.__name__)

    def load_likely(self, targets: Iterable[str]) -> None:
        """Import now, while the specs are still being read, the frameworks that the first of their agents import."""
        with suppress(OSError, ValueError):
            text = "\n".join(each for target in targets for each in _texts_behind(target))
            for package in re.findall(r"(?m)(?:^\s*(?:from|import) +|\b(?=langgraph\.json))([a-z]+)", text):
                if package in self._waiting:
                    self._get(self._waiting[package])

    def is_agent(self, value: Any) -> bool:
        return any(adapter.is_agent(value) for adapter in self.loaded.values())

    def agent_for(self, found: Any, project: Project) -> Agent:
        if adapter := next((each for each in self.loaded.values() if each.is_agent(found)), None):
            return adapter.load(found, project)
        if hasattr(found, "invoke"):
            return self.default.load(found, project)
        if callable(found):
            return FunctionAgent(found, find_parts(found, self.loaded.values()), self.is_agent, lambda: self.default)
        hint = "Name a graph, a Runnable, a function that builds one, or a function from text to an answer."
        raise CannotLoad(f"it is a {type(found).__name__}, which is no agent", hint)

    def is_pause(self, error: BaseException) -> bool:
        return any(adapter.is_pause(error) for adapter in self.loaded.values())

    def connect(self, model: RealModel, request: Request, schema: dict[str, Any]) -> Callable[[], Reply]:
        return self.default.connect(model, request, schema)

    def set_tracing(self, enabled: bool) -> None:
        self._traces = enabled
        for adapter in self.loaded.values():
            adapter.set_tracing(enabled)

    def flush_traces(self) -> None:
        for adapter in self.loaded.values() if self._traces else ():
            adapter.flush_traces()


def _texts_behind(target: str) -> list[str]:
    """A command's target, the first spec that it stands for, its project file, and the Python files that they name."""
    spec = next(spec_files(target.partition("::")[0]), "")
    texts = {os.getcwd(): f"{target}:"}
    for file in filter(os.path.isfile, [spec, project_file(os.path.dirname(spec)) or ""]):
        texts[os.path.dirname(file)] = texts.get(os.path.dirname(file), "") + _start_of(file)
    named = {
        os.path.join(at, name) for at, text in texts.items() for name in re.findall(r"[\w./-]{1,200}\.py(?=:)", text)
    }
    return [*texts.values(), *map(_start_of, filter(os.path.isfile, named))]


def _start_of(file: str) -> str:
    with open(file, encoding="utf-8", errors="replace") as opened:
        return opened.read(10_000)
