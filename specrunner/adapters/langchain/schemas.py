"""The JSON Schemas of an agent's input and context, and of its tools' arguments."""

import typing
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.tools.base import FILTERED_ARGS, _is_injected_arg_type, get_all_basemodel_annotations
from langchain_core.utils.function_calling import convert_to_openai_function
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

Schema = dict[str, Any]


def key_by_key(kind: Any) -> Schema:
    """For a class with no JSON Schema as a whole: one of its types has none, or it is a TypedDict on Python 3.11."""
    hints = if_possible(partial(typing.get_type_hints, kind))
    keys = {key: if_possible(partial(_schema_of, hint)) for key, hint in hints.items()}
    definitions = {name: each for schema in keys.values() for name, each in schema.pop("$defs", {}).items()}
    required = sorted(getattr(kind, "__required_keys__", ()))
    return {"properties": keys, "$defs": definitions, "required": required} if keys else {}


def _schema_of(hint: Any) -> Schema:
    return TypeAdapter(hint).json_schema()


def injected_keys(tool: BaseTool) -> set[str]:
    """The parameters that the framework fills in, and not the model."""
    of_schema = _injected_fields(tool.args_schema) if isinstance(tool.args_schema, type) else ()
    return {*FILTERED_ARGS, *getattr(tool, "_injected_args_keys", ()), *of_schema}


@lru_cache(1024)
def _injected_fields(schema: Any) -> tuple[str, ...]:
    annotations = if_possible(partial(get_all_basemodel_annotations, schema))
    return tuple(name for name, kind in annotations.items() if _is_injected_arg_type(kind))


def with_made_defaults(tool: BaseTool) -> Schema:
    """A tool's parameters with the defaults that a factory makes, such as an empty list. Empty if it has none."""
    made = []

    class Generator(GenerateJsonSchema):
        def default_schema(self, schema: Any) -> Any:
            if _is_constant(factory := schema.get("default_factory")):
                made.append(factory)
                schema = {**schema, "default": factory()}
            return super().default_schema(schema)

    arguments: Any = tool.tool_call_schema
    schema = if_possible(lambda: arguments.model_json_schema(schema_generator=Generator))
    return convert_to_openai_function(schema).get("parameters", {}) if made else {}


def _is_constant(factory: Any) -> bool:
    """Any other factory is the user's code, which may have an effect, or give another value each time."""
    code = getattr(factory, "__code__", None)
    return (
        not (code.co_names or code.co_freevars or code.co_argcount)
        if code
        else factory in (list, dict, set, tuple, str)
    )


def if_possible(describe: Callable[[], Schema | None]) -> Schema:
    """An agent that cannot be described still runs."""
    try:
        return describe() or {}
    except Exception:
        return {}
