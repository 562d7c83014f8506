"""Hands a test's `context` to a graph in the way that the graph reads it."""

import dataclasses
from typing import Any

from specrunner.adapters.base import Mismatch, refuse_unknown_keys
from specrunner.adapters.langchain.versions import HAS_CONTEXT, context_schema
from specrunner.adapters.parts import names_in
from specrunner.harness.parts import Parts
from specrunner.matchers.values import settle
from specrunner.tree import KEY

_IN_CONFIG = "Write these values under config: {configurable: {...}} instead."


def build_graph(original: Any, builder: Any, /, *args: Any, **kwargs: Any) -> None:
    """LangGraph takes a config_schema for a context_schema, though the nodes of such a graph read the config."""
    original(builder, *args, **kwargs)
    builder._has_config_schema = kwargs.get("config_schema") is not None


def with_context(
    graph: Any, given: dict[str, Any] | None, config: Any, parts: Parts, own: dict[str, Any] | None = None
) -> tuple[Any, dict[str, Any]]:
    """The config of a run, and its further keyword arguments. `own` is the context that the agent's code passes."""
    schema = context_schema(graph)
    refuse_unknown_keys(
        given or {}, keys_of(schema) or given or (), "the graph's context has no key", ("context",), "Its keys"
    )
    if given and not HAS_CONTEXT and schema is None:
        raise Mismatch("LangGraph has no context before version 0.6", ("context", KEY), _IN_CONFIG)
    if given and (not HAS_CONTEXT or getattr(getattr(graph, "builder", None), "_has_config_schema", False)):
        config = {**config, "configurable": {**config.get("configurable", {}), **settle(given)}}
    elif given and not given.keys() <= config.get("configurable", {}).keys() and _reads_only_config(parts):
        raise Mismatch("the graph's code reads the config, and never this context", ("context", KEY), _IN_CONFIG)
    return config, {"context": _built(schema, given and (own or {}) | settle(given))} if HAS_CONTEXT else {}


def _reads_only_config(parts: Parts) -> bool:
    codes = [each.__code__ for each in parts.own_code]
    names = {name for code in codes for name in (*names_in(code), *code.co_consts) if isinstance(name, str)}
    return "configurable" in names and names.isdisjoint(("context", "runtime", "get_runtime"))


def _built(schema: Any, given: dict[str, Any] | None) -> Any:
    if not isinstance(schema, type):
        return given
    if not (dataclasses.is_dataclass(schema) or hasattr(schema, "model_fields")):
        return given or {}
    try:
        return schema(**(given or {}))
    except Exception as error:
        if given is None:
            return None
        raise Mismatch(f"the graph does not take this context: {error}", ("context", KEY)) from None


def keys_of(schema: Any) -> list[str]:
    """None are known of a schema that takes any."""
    if hasattr(schema, "model_fields"):
        is_open = getattr(schema, "model_config", {}).get("extra") == "allow"
        return (
            [] if is_open else [key for name, each in schema.model_fields.items() for key in {name, each.alias or name}]
        )
    return [key for base in getattr(schema, "__mro__", ()) for key in getattr(base, "__annotations__", ())]
