"""The only place that names the adapters. Each is loaded when its framework is first imported, and not before."""

import importlib.util
import json
import os
import pkgutil
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib.machinery import ModuleSpec
from typing import TYPE_CHECKING, Any, cast

from specrunner.adapters.base import Adapter, Agent
from specrunner.adapters.parts import find_parts
from specrunner.adapters.python.agent import FunctionAgent
from specrunner.adapters.sdk import SdkAdapter
from specrunner.adapters.web.kinds import interface_of
from specrunner.harness.model.exchange import Reply, Request
from specrunner.harness.parts import ToolPart
from specrunner.harness.project import Project
from specrunner.harness.user_imports import CannotLoad
from specrunner.intercept.anyio_threads import end_idle_threads
from specrunner.intercept.imports import before_import
from specrunner.load.find import folders_above, project_file, spec_files
from specrunner.load.references import NODE_SUFFIXES
from specrunner.load.test import Setup
from specrunner.spec.real_models import RealModel

if TYPE_CHECKING:
    from specrunner.adapters.langchain.adapter import LangChain

# By the name of its folder and of its group of patches: its class, and the packages whose import calls for it.
_FRAMEWORKS = {
    "langchain": ("LangChain", ("langchain", "langchain_core", "langgraph", "langsmith")),
    "openai_agents": ("OpenAIAgents", ("agents",)),
    "pydantic_ai": ("PydanticAI", ("pydantic_ai",)),
    "google_adk": ("GoogleADK", ("google.adk",)),
    "crewai": ("CrewAI", ("crewai",)),
}
_BY_PACKAGE = {package: name for name, (_, packages) in _FRAMEWORKS.items() for package in packages}
_IMPORTED = re.compile(r"(?m)(?:^\s*(?:from|import) +|\b(?=langgraph\.json))((?:google\.)?[a-z]+(?:_ai\b)?)")


class Adapters:
    """The adapters of one process."""

    def __init__(self, install_patches: Callable[[str], None]) -> None:
        self._install, self._traces = install_patches, False
        self.loaded: dict[str, Adapter] = {}
        self._started: set[str] = set()
        for package, name in _BY_PACKAGE.items():
            before_import(package, partial(self._load, name))

    def _load(self, name: str) -> None:
        if name not in self._started and (name != "openai_agents" or _is_the_sdk(importlib.util.find_spec("agents"))):
            self._started.add(name)
            self._install(name)
            self.loaded[name] = pkgutil.resolve_name(f"{__package__}.{name}.adapter:{_FRAMEWORKS[name][0]}")()
            self.loaded[name].set_tracing(self._traces)

    @property
    def default(self) -> "LangChain":
        """It builds what a spec describes and no agent brings: an agent in YAML, a tool, a model or messages."""
        self._load("langchain")
        return cast("LangChain", self.loaded["langchain"])

    def load_likely(self, targets: Iterable[str]) -> None:
        """Import now, while the specs are still being read, the frameworks that the first of their agents import."""
        with suppress(OSError, ValueError):
            texts = [each for target in targets for each in _texts_behind(target).items()]
            whole = "\n".join(text for _, text in texts)
            for package in () if any(f"{suffix}:" in whole for suffix in NODE_SUFFIXES) else _IMPORTED.findall(whole):
                if package in _BY_PACKAGE and _may_load_early(package, (at for at, _ in texts)):
                    self._load(_BY_PACKAGE[package])

    def is_agent(self, value: Any) -> bool:
        return any(adapter.is_agent(value) for adapter in self.loaded.values())

    def agent_for(self, found: Any, project: Project) -> Agent:
        if adapter := next((each for each in self.loaded.values() if each.is_agent(found)), None):
            return adapter.load(found, project)
        if hasattr(found, "invoke"):
            return self.default.load(found, project)
        if interface_of(found):
            return self.web_agent(found, "{}")
        if callable(found):
            return FunctionAgent(found, self.loaded.values(), lambda: self.default)
        hint = "Name an agent, a graph, a Runnable, a function that builds one, or a function from text to an answer."
        raise CannotLoad(f"it is a {type(found).__name__}, which is no agent", hint)

    def web_agent(self, found: Any, args: str | None) -> Agent:
        """`args` are those of an app, as JSON. A deployed agent has none."""
        from specrunner.adapters.web.agent import AppAgent
        from specrunner.adapters.web.deployed import DeployedAgent

        if args is None:
            return DeployedAgent()
        return AppAgent(found, json.loads(args), lambda app, more: find_parts(app, self.loaded.values(), more))

    def load_in_node(self, setup: Setup, project: Project) -> Agent:
        adapter = self.loaded["node"] = pkgutil.resolve_name(f"{__package__}.node.adapter:Node")(self._traces)
        return cast(Agent, adapter.load(setup, project))

    def tools_named(self, name: str) -> list[ToolPart]:
        return [tool for adapter in self.loaded.values() for tool in adapter.tools_named(name)]

    def is_pause(self, error: BaseException) -> bool:
        return any(adapter.is_pause(error) for adapter in self.loaded.values())

    def connect(self, model: RealModel, request: Request, schema: dict[str, Any]) -> Callable[[], Reply]:
        return self.default.connect(model, request, schema)

    def connect_in_place(self, model: RealModel, request: Request) -> Callable[[], Reply]:
        return self.default.connect_in_place(model, request)

    def has_tool(self, name: str) -> bool:
        return bool(self.tools_named(name))

    def set_tracing(self, enabled: bool) -> None:
        self._traces = enabled
        for adapter in self.loaded.values():
            adapter.set_tracing(enabled)

    def end_test(self) -> None:
        for adapter in self.loaded.values():
            if isinstance(adapter, SdkAdapter):
                adapter.end_test()
        end_idle_threads()


def _is_the_sdk(spec: ModuleSpec | None) -> bool:
    """Many projects have a package named agents of their own."""
    folders = (spec and spec.submodule_search_locations) or ()
    return any(os.path.isfile(os.path.join(each, "function_schema.py")) for each in folders)


def _may_load_early(package: str, places: Iterable[str]) -> bool:
    """CrewAI reads .env and makes folders as it is imported. Another `agents` may hide the SDK's."""
    if package == "crewai" or not importlib.util.find_spec(package.partition(".")[0]):
        return False
    above = (os.path.join(folder, name) for at in places for folder in folders_above(at) for name in ("", "src"))
    own = (os.path.join(folder, name) for folder in above for name in ("agents", "agents.py"))
    return not any(map(os.path.exists, own)) if package == "agents" else bool(importlib.util.find_spec(package))


def _texts_behind(target: str) -> dict[str, str]:
    """A command's target, the first spec that it stands for, its project file, and the Python files that they name."""
    spec = next(spec_files(target.partition("::")[0]), "")
    texts = {os.getcwd(): f"{target}:"}
    for file in filter(os.path.isfile, [spec, project_file(os.path.dirname(spec)) or ""]):
        texts[os.path.dirname(file)] = texts.get(os.path.dirname(file), "") + _start_of(file)
    named = {
        os.path.join(at, name)
        for at, text in texts.items()
        for name in re.findall(r"[\w./-]{1,200}\.(?:py|json)(?=:)", text)
    }
    return texts | {file: _start_of(file) for file in filter(os.path.isfile, named)}


def _start_of(file: str) -> str:
    with open(file, encoding="utf-8", errors="replace") as opened:
        return opened.read(10_000)
