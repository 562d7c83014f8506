"""Plain data in a spec, such as a tool's arguments, in which `$` means nothing."""

import json
import unicodedata
from typing import Annotated, Any, Union

from pydantic import BeforeValidator, Discriminator, PlainValidator, Tag, WithJsonSchema
from typing_extensions import TypeAliasType

from specrunner.matchers.model import refuse
from specrunner.tree import NULL, YES_OR_NO, Bare, Cell, KeyPath, YesOrNo, plain, scalar_value, spelled

# What a message says is text, even when it is the one word "true".
_OF_A_MESSAGE = {"content": {"type": "string"}, "text": {"type": "string"}}


def _read_scalar(node: Any) -> Any:
    if node is NULL:
        return None
    if not isinstance(node, Bare):
        return str(node) if isinstance(node, YesOrNo) else node
    value = scalar_value(node)
    if value is None:
        refuse(f"{node} could be text or a number", hint=f'Put quotes around it, "{node}", or write a plain number.')
    return value


def shape_of(node: Any) -> str:
    return "<mapping>" if isinstance(node, dict) else "<list>" if isinstance(node, list) else "<scalar>"


Scalar = Annotated[
    Any,
    PlainValidator(_read_scalar),
    WithJsonSchema({"type": ["string", "number", "boolean", "null"]}),
    Tag("<scalar>"),
]
Value = TypeAliasType(  # type: ignore[misc]
    "Value",
    Annotated[
        Union[Scalar, Annotated[list["Value"], Tag("<list>")], Annotated[dict[str, "Value"], Tag("<mapping>")]],  # type: ignore[misc]  # noqa: UP007
        Discriminator(shape_of),
    ],
)


def _refuse_unclear_answers(node: Any, at: KeyPath = ()) -> Any:
    """As text, these would count as a yes in the agent's `if`."""
    if isinstance(node, dict | list):
        for step, each in node.items() if isinstance(node, dict) else enumerate(node):
            _refuse_unclear_answers(each, (*at, step))
    elif (word := spelled(node)) in YES_OR_NO or word in ("0", "0.0"):
        flag = "true" if word in ("yes", "on") else "false"
        as_text = f'put quotes around it, "{node}"'
        if isinstance(node, Cell):
            as_text = 'write "{{ column | string }}" here' + (", and for a number, | int" if word[0] == "0" else "")
        refuse(f"{node} could be a flag or text", *at, hint=f"For the flag, write {flag}. For the text, {as_text}.")
    return node


CLEAR_ANSWER = BeforeValidator(lambda node: _refuse_unclear_answers(node))
"""For values that an agent may read as flags: an answer to a pause, the context and the config."""


def cell_value(cell: Cell) -> Any:
    """What a cell holds when it is not taken as text."""
    if (value := scalar_value(spelled(cell))) is not None:
        return value
    try:
        return json.loads(cell)
    except ValueError:
        return str(cell)


def settle(value: Any, schema: Any = None) -> Any:
    """A fresh copy for the agent. A cell is text, unless it spells a flag or the JSON Schema has no room for text."""
    options = [schema, *schema.get("anyOf", ())] if isinstance(schema, dict) else []
    types = [option["type"] for option in options if "type" in option]
    if isinstance(value, Cell) and types and not any("string" in each for each in types):
        return cell_value(value)
    if any("$ref" in option or "enum" in option for option in options):
        return plain(value)
    if isinstance(value, dict):
        known = {key: each for option in options for key, each in option.get("properties", {}).items()}
        others = next((option.get("additionalProperties") for option in options), None)
        return {key: settle(each, (known or _OF_A_MESSAGE).get(key, others)) for key, each in value.items()}
    if isinstance(value, list):
        items = next((option["items"] for option in options if "items" in option), None)
        return [settle(each, items) for each in value]
    if (word := spelled(value)) in ("true", "false") and (not types or any("boolean" in each for each in types)):
        return word == "true"
    return plain(value)


def identity(value: Any) -> Any:
    """A hashable that is equal for values that DATA takes for equal."""
    if isinstance(value, dict):
        return frozenset((identity(key), identity(each)) for key, each in value.items())
    if isinstance(value, list):
        return ("list", *map(identity, value))
    if isinstance(value, bool):
        return ("flag", value)
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value
