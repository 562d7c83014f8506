"""DATA: exact at every depth, except where a `$` operator says otherwise."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, Self, Union

from pydantic import AfterValidator, ConfigDict, Discriminator, Field, Tag, model_validator
from typing_extensions import TypeAliasType

from specrunner.matchers.count import Count
from specrunner.matchers.json_schema import checked_schema, schema_error
from specrunner.matchers.model import Miss, Number, Phrase, Yes, about, as_written, refuse
from specrunner.matchers.operators import TextOperators, nfc
from specrunner.matchers.pairing import pair_up
from specrunner.matchers.values import Scalar, Value, cell_value, settle, shape_of
from specrunner.phrasing import flow_yaml, quoted, suggestion
from specrunner.tree import Cell, nested_values

ABSENT = Phrase("nothing")


if TYPE_CHECKING:
    Data = Any


class Operators(TextOperators):
    """Conditions on one value inside data. All of them must be met."""

    model_config = ConfigDict(alias_generator=lambda name: "$" + name.rstrip("_"))
    equals: Value = about("Exactly this. Nothing inside it is an operator.")
    includes: "Data" = about("A mapping with at least these keys, or a list with at least these items, at every depth.")
    json_: "Data" = about("Text that is JSON for this data.")
    min: Number | None = about("A number that is at least this.")
    max: Number | None = about("A number that is at most this.")
    length: Count | None = about("A list, mapping or text of this length.")
    one_of: "list[Data] | None" = about("Any one of these.", min_length=1)
    any: Yes | None = about("Any value, as long as there is one.")
    absent: Yes | None = about("The key is not there.")
    json_schema: Annotated[dict[str, Value], Field(min_length=1), AfterValidator(checked_schema)] | None = about(
        "A value that this JSON Schema accepts."
    )

    @model_validator(mode="after")
    def _can_fail_and_hold(self) -> Self:
        if isinstance(self.includes, Operators) and self.includes.model_fields_set == {"equals"}:
            # The way to include keys that look like operators.
            self.includes = self.includes.equals
        if self.min is not None and self.max is not None and self.min > self.max:
            refuse("$min is greater than $max, so nothing fits", "$min")
        if "includes" in self.model_fields_set and not (self.includes and isinstance(self.includes, dict | list)):
            refuse("$includes takes a mapping or a list with something in it", "$includes")
        if self.absent and len(self.model_fields_set) > 1:
            refuse("$absent is not allowed beside other operators", "$absent")
        return self

    @property
    def needs_text(self) -> bool:
        return not self.model_fields_set.isdisjoint(_NEED_TEXT)

    def misses(self, actual: Any, partial: bool) -> Iterator[Miss]:
        given = self.model_fields_set
        if actual is ABSENT and given == {"one_of"} and not all(data_miss(each, actual) for each in self.one_of or ()):
            return
        if self.absent or actual is ABSENT:
            if bool(self.absent) != (actual is ABSENT):
                yield Miss("is there" if self.absent else "is missing", self, actual)
            return
        if "equals" in given:
            text = self.equals if isinstance(self.equals, str) and isinstance(actual, str) else None
            if text is None or self.fold(text) != self.fold(actual):
                yield from _under("$equals", data_miss(self.equals, actual))
        if "includes" in given:
            yield from _under("$includes", data_miss(self.includes, actual, partial=True))
        if self.one_of and all(data_miss(option, actual, partial) for option in self.one_of):
            yield Miss("is none of the values allowed", self, actual, ("$one_of",))
        if self.length and not (isinstance(actual, str | list | dict) and self.length.holds(len(actual))):
            length = f"length {len(actual)}" if isinstance(actual, str | list | dict) else "no length"
            yield Miss(f"has {length}, not {self.length}", Phrase(f"length {self.length}"), actual, ("$length",))
        yield from self._range_misses(actual)
        yield from self._text_misses(actual)
        if self.json_schema and (error := schema_error(settle(self.json_schema), actual)):
            yield Miss(f"does not fit the schema: {error}", self, actual, ("$json_schema",))

    def _range_misses(self, actual: Any) -> Iterator[Miss]:
        if self.min is None and self.max is None:
            return
        if _kind(actual) != "a number":
            yield Miss(f"is {_kind(actual)}, not a number", self, actual)
        elif self.min is not None and not actual >= self.min:
            yield Miss(f"is less than {self.min:g}", self, actual, ("$min",))
        elif self.max is not None and not actual <= self.max:
            yield Miss(f"is more than {self.max:g}", self, actual, ("$max",))

    def _text_misses(self, actual: Any) -> Iterator[Miss]:
        if not self.needs_text:
            return
        if not isinstance(actual, str):
            yield Miss(f"is {_kind(actual)}, not text", self, actual)
            return
        yield from self.operator_misses(actual, "$")
        if "json_" in self.model_fields_set:
            yield from _under("$json", json_miss(self.json_, actual))


_NEED_TEXT = {*TextOperators.model_fields, "json_"} - {"ignore_case"}
_OPERATOR_NAMES = {name.rstrip("_") for name in Operators.model_fields}


def _could_be_operators(mapping: dict[str, Any]) -> bool:
    return bool(mapping) and mapping.keys() <= _OPERATOR_NAMES


def exactly(data: Any) -> Any:
    """The DATA matcher for just this data."""
    mappings = (each for each in nested_values(data) if isinstance(each, dict))
    is_ambiguous = any(_could_be_operators(each) or _shape_of_data(each) == "<operators>" for each in mappings)
    return {"$equals": data} if is_ambiguous else data


def _not_bare_operators(mapping: dict[str, Any]) -> dict[str, Any]:
    if _could_be_operators(mapping):
        written = as_written(mapping)
        pairs = ", ".join(f"${key}: {flow_yaml(value)}" for key, value in written.items())
        hint = f"For the operator write {{{pairs}}}. For data with such a key write {{$equals: {flow_yaml(written)}}}."
        refuse(f"{next(iter(mapping))} could be an operator or a key of the data", hint=hint)
    return mapping


def _shape_of_data(node: Any) -> str:
    has_operator = isinstance(node, dict) and any(key.startswith("$") for key in node)
    return "<operators>" if has_operator else shape_of(node)


_KEYS_ARE_PLAIN = Field(json_schema_extra={"propertyNames": {"not": {"pattern": r"^\$"}}})
if not TYPE_CHECKING:
    Data = TypeAliasType(
        "Data",
        Annotated[
            Union[  # noqa: UP007
                Scalar,
                Annotated[list["Data"], Tag("<list>")],
                Annotated[dict[str, "Data"], AfterValidator(_not_bare_operators), _KEYS_ARE_PLAIN, Tag("<mapping>")],
                Annotated[Operators, Tag("<operators>")],
            ],
            Discriminator(_shape_of_data),
        ],
    )


def data_miss(pattern: Any, actual: Any, partial: bool = False) -> Miss | None:
    """The first way in which `actual` falls short. When `partial`, it may have more keys and items."""
    if type(pattern) is type(actual) and type(pattern) in (str, int) and pattern == actual:
        return None
    if isinstance(pattern, Operators):
        return next(pattern.misses(actual, partial), None)
    if actual is ABSENT:
        return Miss("is missing", pattern, actual)
    if isinstance(pattern, Cell) and not isinstance(actual, str):
        pattern = cell_value(pattern)
    if _kind(pattern) != _kind(actual):
        return Miss(f"is {_kind(actual)}, not {_kind(pattern)}", pattern, actual)
    if isinstance(pattern, dict):
        return _mapping_miss(pattern, actual, partial)
    if isinstance(pattern, list):
        return _missing_item(pattern, actual) if partial else _list_miss(pattern, actual)
    same = nfc(pattern) == nfc(actual) if isinstance(pattern, str) else pattern == actual
    return None if same else Miss("is different", pattern, actual)


def at_path(value: Any, path: str) -> tuple[Any, str]:
    """The value at a dotted path, or nothing and a hint."""
    while True:
        if isinstance(value, dict) and path in value:
            return value[path], ""
        step, dot, path = path.partition(".")
        if isinstance(value, dict) and step in value:
            value = value[step]
        elif isinstance(value, list) and step.removeprefix("-").isdecimal() and -len(value) <= int(step) < len(value):
            value = value[int(step)]
        else:
            if "[" in step:
                return ABSENT, "An item of a list is written with dots, as in messages.-1.content."
            return ABSENT, suggestion(step, value, "The keys there") if isinstance(value, dict) else ""
        if not dot:
            return value, ""


def json_miss(pattern: Any, text: str) -> Miss | None:
    try:
        return data_miss(pattern, json.loads(text))
    except (ValueError, RecursionError):
        return Miss("is not JSON", pattern, text)


def _mapping_miss(pattern: dict[str, Any], actual: dict[str, Any], partial: bool) -> Miss | None:
    if not all(map(str.isascii, actual)):
        actual = {nfc(key): value for key, value in actual.items()}
    for key, wanted in pattern.items():
        if miss := data_miss(wanted, actual.get(nfc(key), ABSENT), partial):
            return miss.within(key)
    if not partial and (extra := actual.keys() - map(nfc, pattern)):
        return Miss(f"also has the key {min(extra)} (write $includes to allow more keys)", pattern, actual)
    return None


def _list_miss(pattern: list[Any], actual: list[Any]) -> Miss | None:
    if len(pattern) != len(actual):
        return Miss(f"has length {len(actual)}, not {len(pattern)}", pattern, actual)
    for index, (wanted, item) in enumerate(zip(pattern, actual, strict=True)):
        if miss := data_miss(wanted, item):
            return miss.within(index)
    return None


def _missing_item(pattern: list[Any], actual: list[Any]) -> Miss | None:
    placed = set(pair_up(pattern, actual, lambda wanted, item: not data_miss(wanted, item, partial=True)).values())
    index = next((index for index in range(len(pattern)) if index not in placed), None)
    if index is None:
        return None
    return Miss(f"has no item like {quoted(as_written(pattern[index]))}", pattern, actual, (index,))


def _under(key: str, miss: Miss | None) -> list[Miss]:
    return [miss.under(key)] if miss else []


_KINDS = {
    dict: "a mapping",
    list: "a list",
    bool: "true or false",
    int: "a number",
    float: "a number",
    type(None): "null",
}


def _kind(value: Any) -> str:
    return _KINDS.get(type(value), "text")
