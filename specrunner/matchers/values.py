"""Plain data in a spec, such as a tool's arguments, in which `$` means nothing."""

import json
import unicodedata
from typing import Annotated, Any, Union

from pydantic import Discriminator, PlainValidator, Tag, WithJsonSchema
from typing_extensions import TypeAliasType

from specrunner.matchers.model import refuse
from specrunner.tree import NULL, Bare, Cell, plain, scalar_value


def _read_scalar(node: Any) -> Any:
    if node is NULL:
        return None
    if not isinstance(node, Bare):
        return node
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


def cell_value(cell: Cell) -> Any:
    """What a cell holds when it is not taken as text."""
    if (value := scalar_value(cell.strip())) is not None:
        return value
    try:
        return json.loads(cell)
    except ValueError:
        return str(cell)


def settle(value: Any, schema: Any = None) -> Any:
    """A fresh copy for the agent. A spreadsheet cell stays text unless the JSON Schema has no room for text."""
    options = [schema, *schema.get("anyOf", ())] if isinstance(schema, dict) else []
    if isinstance(value, dict):
        known = {key: each for option in options for key, each in option.get("properties", {}).items()}
        return {key: settle(each, known.get(key)) for key, each in value.items()}
    if isinstance(value, list):
        items = next((option["items"] for option in options if "items" in option), None)
        return [settle(each, items) for each in value]
    types = [option["type"] for option in options if "type" in option]
    if isinstance(value, Cell) and types and not any("string" in each for each in types):
        return cell_value(value)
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
