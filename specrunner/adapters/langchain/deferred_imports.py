"""Puts off imports that are slow and that a test hardly ever needs."""

import importlib.util
import sys
from typing import Any

from pydantic import BaseModel

# LangChain imports one small module of this package, whose __init__ loads hundreds more: a fifth of the start-up.
_PACKAGES = ("langsmith.types",)


def defer_unused_packages() -> None:
    for name in _PACKAGES:
        if name not in sys.modules and (spec := importlib.util.find_spec(name)) and spec.submodule_search_locations:
            _defer(spec)
    # httpx imports its own command line, with rich and pygments, and does without it if that fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    # Models take their config from the base class when they are defined. These are for traces, which are mostly off.
    BaseModel.model_config["defer_build"] = True
    try:
        importlib.import_module("langsmith.schemas")
    finally:
        del BaseModel.model_config["defer_build"]


def _defer(spec: Any) -> None:
    """The package's modules can be imported at once. Its own code runs when a name of it is first asked for."""
    package = sys.modules[spec.name] = importlib.util.module_from_spec(spec)

    def load(name: str) -> Any:
        if name.startswith("__") and name != "__all__":
            raise AttributeError(name)
        del vars(package)["__getattr__"]
        spec.loader.exec_module(package)
        return getattr(package, name)

    vars(package)["__getattr__"] = load
    parent, _, child = spec.name.rpartition(".")
    setattr(sys.modules[parent], child, package)
