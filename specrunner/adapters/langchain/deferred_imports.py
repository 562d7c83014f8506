"""Puts off imports that are slow and that a test hardly ever needs."""

import importlib.util
from typing import Any


def skip_httpx_command_line(modules: dict[str, Any]) -> None:
    """httpx imports it, with rich and pygments, and does without it if that fails."""
    modules.setdefault("httpx._main", None)
    try:
        importlib.import_module("httpx")
    except ImportError:
        for name in [each for each in modules if each.startswith("httpx.")]:
            del modules[name]


def defer_langsmith_types(modules: dict[str, Any]) -> None:
    """LangChain imports one small module of this package, whose __init__ loads hundreds more: a fifth of the start-up.

    Its modules can be imported at once. Its own code runs when a name of it is first asked for.
    """
    spec: Any = None if "langsmith.types" in modules else importlib.util.find_spec("langsmith.types")
    if not (spec and spec.submodule_search_locations):
        return
    package = modules[spec.name] = modules["langsmith"].types = importlib.util.module_from_spec(spec)

    def load(name: str) -> Any:
        if name.startswith("__") and name != "__all__":
            raise AttributeError(name)
        del vars(package)["__getattr__"]
        spec.loader.exec_module(package)
        return getattr(package, name)

    vars(package)["__getattr__"] = load


def defer_langsmith_schemas(base_model: Any) -> None:
    """Models take their config from the base class when they are defined. These are only for traces."""
    base_model.model_config["defer_build"] = True
    try:
        importlib.import_module("langsmith.schemas")
    finally:
        del base_model.model_config["defer_build"]
