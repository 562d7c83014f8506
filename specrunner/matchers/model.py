"""What every part of the spec format is built from."""

import re
from typing import Annotated, Any, ClassVar, NamedTuple, NoReturn, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    GetPydanticSchema,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import PydanticCustomError

from specrunner.phrasing import as_json, quoted
from specrunner.result import Finding
from specrunner.tree import Bare, Cell, KeyPath, scalar_value

T = TypeVar("T")
_QUOTED_ITEMS = re.compile(r"""\s*\[\s*["'].*["']\s*\]\s*""", re.DOTALL)
_BARE_ITEMS = re.compile(r"\[[^][,]+, [^][]+\]")
# Built on first use: a worker only unpickles models, and would pay for validators that it never calls.
STRICT = ConfigDict(extra="forbid", strict=True, defer_build=True)


def refuse(cause: str, *at: str | int, hint: str = "") -> NoReturn:
    """Reject the value being validated, or the part of it that `at` leads to."""
    raise PydanticCustomError("refused", "{cause}", {"cause": cause, "at": at, "hint": hint})


def about(description: str, default: Any = None, **constraints: Any) -> Any:
    """A key of the format. A `default` of `...` makes it required."""
    if isinstance(default, list | dict):
        # pydantic inspects the factory's signature, which is slow for a built-in type.
        kind = type(default)
        return Field(default_factory=lambda: kind(), description=description, **constraints)
    return Field(default, description=description, **constraints)


class Model(BaseModel):
    """A mapping of the format. A bare scalar, or a bare list, may stand for the keys that the class names."""

    model_config = STRICT
    scalar_means: ClassVar[tuple[str, ...]] = ()
    list_means: ClassVar[str | None] = None

    @model_validator(mode="before")
    @classmethod
    def _expand_short_form(cls, value: Any) -> Any:
        if cls.scalar_means and isinstance(value, str):
            return dict.fromkeys(cls.scalar_means, value)
        if cls.list_means and isinstance(value, list):
            return {cls.list_means: value}
        return value

    def require_any(self, *besides: str) -> None:
        """Refuse a mapping that sets nothing `besides` these keys, as it could never fail."""
        if not self.model_fields_set.difference(besides):
            keys = [field.alias or name for name, field in type(self).model_fields.items() if name not in besides]
            refuse("this is empty, so it checks nothing", hint=f"Give it one of: {', '.join(keys)}.")


class NonEmpty(Model):
    """A mapping that must set at least one key."""

    modifiers: ClassVar[tuple[str, ...]] = ()
    """Keys that do not count, as they only say how others are read."""

    @model_validator(mode="after")
    def _is_not_empty(self) -> Self:
        self.require_any(*self.modifiers)
        return self


def _as_number_or_flag(value: Any) -> Any:
    if isinstance(value, Bare | Cell) and (read := scalar_value(value.strip())) is not None:
        return read
    return value


def _as_whole(value: Any) -> Any:
    value = _as_number_or_flag(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _only_true(value: bool) -> bool:
    return value or refuse("only true makes sense here", hint="Leave the key out to turn it off.")


def _not_empty(text: str) -> str:
    return text or refuse("this text is empty")


def is_list_cell(value: Any) -> bool:
    """Such a cell is refused as no list, upon which the loader reads it as one."""
    if isinstance(value, Cell) and _BARE_ITEMS.fullmatch(value) and not _QUOTED_ITEMS.fullmatch(value):
        hint = f'For a list write ["a", "b"] in the cell. For the text write {as_json([value])}.'
        refuse(f"the cell {quoted(value)} could be a list or text", hint=hint)
    return isinstance(value, Cell) and _QUOTED_ITEMS.fullmatch(value) is not None


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) or is_list_cell(value) else [value]


def _as_names(value: Any) -> Any:
    if type(value) is str and "," in value:
        refuse("without brackets, this is one name with a comma in it", hint=f"Write [{value}].")
    return value if isinstance(value, list | Cell) else [value]


def counting_number(value: Any) -> int | None:
    """The whole number from 1 that a typed value spells."""
    number = _as_whole(value)
    return number if type(number) is int and number >= 1 else None


def _one_or_many_schema(core: Any, handler: GetJsonSchemaHandler) -> dict[str, Any]:
    many = handler(core)
    return {"anyOf": [many["items"], many]}


def shaped(pattern: str, cause: str, hint: str) -> Any:
    """Annotations for text of a fixed form."""
    return (
        AfterValidator(lambda text: text if re.search(pattern, text) else refuse(cause, hint=hint)),
        WithJsonSchema({"type": "string", "pattern": pattern}),
    )


READ_WHOLE = BeforeValidator(_as_whole)
READ_NUMBER = BeforeValidator(_as_number_or_flag)
Flag = Annotated[bool, READ_NUMBER]
Yes = Annotated[Flag, AfterValidator(_only_true), WithJsonSchema({"const": True})]
Number = Annotated[float, READ_NUMBER]
Whole = Annotated[int, Field(ge=0), READ_WHOLE]
Positive = Annotated[int, Field(ge=1), READ_WHOLE]
Words = Annotated[
    str, AfterValidator(_not_empty), WithJsonSchema({"type": ["string", "number", "boolean"], "minLength": 1})
]
Some = Annotated[list[T], Field(min_length=1)]
OneOrMany = Annotated[
    list[T], Field(min_length=1), BeforeValidator(_as_list), GetPydanticSchema(None, _one_or_many_schema)
]
Names = Annotated[list[Words], BeforeValidator(_as_names), GetPydanticSchema(None, _one_or_many_schema)]
Reference = Annotated[
    str, *shaped(r"^.+:[^:/\\]+$", "this does not name a file and a thing in it", "Write file.py:name.")
]


class Miss(NamedTuple):
    """How a value falls short of a matcher."""

    problem: str
    """Follows the value's name in a sentence."""
    expected: Any
    actual: Any
    at: KeyPath = ()
    """The path to the part of the matcher."""
    inside: KeyPath = ()
    """The path to the part of the value."""

    def under(self, step: str | int) -> "Miss":
        return self._replace(at=(step, *self.at))

    def within(self, step: str | int) -> "Miss":
        """For a miss in a part of the value, such as one of its keys."""
        return self._replace(at=(step, *self.at), inside=(step, *self.inside))

    def finding(self, subject: str, *at: str | int) -> Finding:
        if self.inside:
            subject = f"{'.'.join(map(str, self.inside))} in {subject}"
        return Finding(f"{subject} {self.problem}", (*at, *self.at), _shown(self.expected), _shown(self.actual))


class Phrase(str):
    """Words about a value, as opposed to a value: shown without quotes."""


def as_written(value: Any) -> Any:
    """A matcher as plain data, with the keys that the user typed."""
    if isinstance(value, BaseModel):
        fields = type(value).model_fields
        given = [name for name in fields if name in value.model_fields_set]
        # A model that was only unpickled has not been built, and so has not generated its aliases.
        alias: Any = value.model_config.get("alias_generator") or str
        return {fields[name].alias or alias(name): as_written(getattr(value, name)) for name in given}
    if isinstance(value, dict):
        return {key: as_written(each) for key, each in value.items()}
    return [as_written(each) for each in value] if isinstance(value, list) else value


def _shown(value: Any) -> str:
    return str(value) if isinstance(value, Phrase) else as_json(as_written(value))
