"""Describes a built agent, for `inspect`, `init` and coverage."""

import typing
from collections.abc import Callable
from functools import partial
from typing import Any

from pydantic import TypeAdapter

from specrunner.adapters.langchain import routes
from specrunner.adapters.langchain.agent import Built
from specrunner.adapters.langchain.requests import model_name
from specrunner.adapters.langchain.tool_driver import outline_of
from specrunner.transcript import Outline

Schema = dict[str, Any]


def outline(built: Built) -> Outline:
    graph, shape = built.subject, built.shape
    tools = tuple(map(outline_of, built.anatomy.tools.values()))
    models = tuple(dict.fromkeys(f"{model_name(model)} ({type(model).__name__})" for model in built.anatomy.models))
    taken = _if_possible(lambda: graph.get_input_jsonschema())
    if shape is None:
        return Outline(tools, models, input=taken)
    if shape.has_state:
        described = taken or _key_by_key(graph.builder.input_schema)
        keys = {key: described.get("properties", {}).get(key, {}) for key in shape.input_keys or ()}
        taken = {"properties": keys, "$defs": described.get("$defs", {})}
    context = _if_possible(graph.get_context_jsonschema) or _key_by_key(graph.context_schema)
    return Outline(tools, models, shape.nodes, tuple(routes.declared(graph)), taken, context)


def _key_by_key(kind: Any) -> Schema:
    """For a class with no JSON Schema as a whole: one of its types has none, or it is a TypedDict on Python 3.11."""
    hints = _if_possible(partial(typing.get_type_hints, kind))
    keys = {key: _if_possible(partial(_schema_of, hint)) for key, hint in hints.items()}
    definitions = {name: each for schema in keys.values() for name, each in schema.pop("$defs", {}).items()}
    required = sorted(getattr(kind, "__required_keys__", ()))
    return {"properties": keys, "$defs": definitions, "required": required} if keys else {}


def _schema_of(hint: Any) -> Schema:
    return TypeAdapter(hint).json_schema()


def _if_possible(describe: Callable[[], Schema | None]) -> Schema:
    """An agent that cannot be described still runs."""
    try:
        return describe() or {}
    except Exception:
        return {}
