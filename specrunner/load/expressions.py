"""Sandboxed, strict Jinja over values as they were typed."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from operator import eq, ge, gt, le, lt, ne
from typing import Any, NoReturn

from jinja2 import StrictUndefined, TemplateSyntaxError, Undefined, meta, nodes
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment, safe_range
from jinja2.utils import missing

from specrunner.phrasing import listed, nearest, quoted
from specrunner.tree import NULL, Bare, Cell, Map, Seq, as_typed, nested_values, scalar_value

MAX_LENGTH = 10_000_000
MAX_VALUES = 100_000
_RAW = "For braces that are only text, write {% raw %}{{ like this }}{% endraw %}."


class ExpressionError(Exception):
    """An expression that cannot be worked out, with the `name` of a missing variable if that is why."""

    def __init__(self, cause: str, hint: str = "", name: str = "") -> None:
        super().__init__(cause)
        self.cause, self.hint, self.name = cause, hint, name


class _AsTyped:
    """A number or flag that prints as it was typed, such as 1.10 or True."""

    typed: Bare

    def __str__(self) -> str:
        return str(self.typed)


class _IntAsTyped(_AsTyped, int):
    pass


class _FloatAsTyped(_AsTyped, float):
    pass


def _comparing(compare: Callable[[Any, Any], bool]) -> Callable[[str, Any], bool]:
    def compared(cell: str, other: Any) -> bool:
        is_ordering = compare not in (eq, ne)
        as_numbers = isinstance(_number(other) if is_ordering else other, int | float)
        if as_numbers and not isinstance(number := _number(cell), str):
            return compare(number, _number(other))
        return compare(str(cell), str(other) if isinstance(other, str) else other)

    return compared


class _ComparableCell(Cell):
    """A cell that acts in a condition as the number or flag that it spells, as it would from a YAML row."""

    __slots__ = ()
    __hash__ = Cell.__hash__
    __eq__, __ne__ = _comparing(eq), _comparing(ne)
    __lt__, __le__ = _comparing(lt), _comparing(le)
    __gt__, __ge__ = _comparing(gt), _comparing(ge)

    def __bool__(self) -> bool:
        return bool(_number(Cell(self)))


def _to_python(node: Any) -> Any:
    if type(node) is Cell:
        return _ComparableCell(node)
    if isinstance(node, dict):
        return {key: _to_python(value) for key, value in node.items()}
    if isinstance(node, list):
        return [_to_python(item) for item in node]
    if type(node) is not Bare or (value := scalar_value(node)) is None:
        return None if node is NULL else node
    if json.dumps(value) == node:
        return value
    number: _AsTyped = _FloatAsTyped(value) if isinstance(value, float) else _IntAsTyped(value)
    number.typed = node
    return number


def _to_node(value: Any) -> Any:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    if isinstance(value, _AsTyped):
        return value.typed
    if isinstance(value, str):
        return Cell(value) if isinstance(value, Cell) else value if type(value) is Bare else str(value)
    if isinstance(value, dict):
        return Map.of({str(key): _to_node(each) for key, each in value.items()})
    if isinstance(value, Iterable):
        return Seq.of(map(_to_node, value))
    if value is None or isinstance(value, int | float):
        return as_typed(value)
    raise ExpressionError("this expression gives no value", "If it names a function, add () to call it.")


def _as_text(value: Any) -> Any:
    if isinstance(value, str | _AsTyped):
        return value
    if _to_node(value) is NULL:
        raise ExpressionError("a variable in this text has no value", "Give it one, or write {{ name or '' }}.")
    return json.dumps(value, ensure_ascii=False)


class _Missing(StrictUndefined):
    __slots__ = ()

    def _fail_with_undefined_error(self, *args: Any, **kwargs: Any) -> NoReturn:
        name, holder = str(self._undefined_name), self._undefined_obj
        if self._undefined_hint:
            raise ExpressionError(f"this expression cannot be worked out: {self._undefined_hint}")
        if isinstance(holder, dict):
            # Only a short list: env would fill the screen.
            close, known = nearest(name, holder), f"Defined there: {listed(holder)}." if len(holder) <= 12 else ""
            raise ExpressionError(f"{name} is not defined there", f"Did you mean {close}?" if close else known)
        if holder is not missing:
            hint = "A cell is text, and has no fields." if isinstance(holder, Cell) else ""
            raise ExpressionError(f"{quoted(holder)} has no {name}", hint)
        raise ExpressionError(f"the variable {name} is not defined", name=name)

    __str__ = __iter__ = __len__ = __bool__ = __getitem__ = __eq__ = __ne__ = _fail_with_undefined_error
    __lt__ = __le__ = __gt__ = __ge__ = __truediv__ = __rtruediv__ = __contains__ = _fail_with_undefined_error
    __add__ = __radd__ = __mul__ = __rmul__ = __sub__ = __rsub__ = _fail_with_undefined_error


def _number(value: Any) -> Any:
    number = scalar_value(value.strip()) if isinstance(value, Cell) else None
    return value if number is None else number


def _strictly(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Jinja's own int and float give 0 for anything that they cannot read."""

    def converted(value: Any) -> Any:
        try:
            return convert(str(value) if isinstance(value, Undefined) else _number(value))
        except (TypeError, ValueError):
            raise ExpressionError(f"{quoted(value)} is not a number") from None

    return converted


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("+", "-", "*", "/", "//", "**"))

    def getattr(self, obj: Any, attribute: str) -> Any:
        # A field named items or values is the field, not the method.
        return obj[attribute] if isinstance(obj, dict) and attribute in obj else super().getattr(obj, attribute)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if all(isinstance(_number(each), int | float) for each in (left, right)):
            left, right = _number(left), _number(right)
            too_big = operator == "**" and abs(right) * int(abs(left)).bit_length() > 1024
        else:
            sizes = [len(each) if isinstance(each, str | list) else each for each in (left, right)]
            too_big = operator == "*" and sizes[0] * sizes[1] > MAX_LENGTH
        if too_big:
            raise SecurityError("its result would be too large")
        return super().call_binop(context, operator, left, right)


_jinja = _Sandbox(undefined=_Missing, keep_trailing_newline=True, comment_start_string="\0{#", finalize=_as_text)
_jinja.filters.update(int=_strictly(int), float=_strictly(float))
_jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
# A global would hide a column of the same name.
_jinja.globals = {}


@dataclass(frozen=True)
class Compiled:
    names: set[str]
    run: Callable[[dict[str, Any]], Any]

    def evaluate(self, variables: dict[str, Any]) -> Any:
        try:
            value = self.run({"range": safe_range, **_to_python(variables)})
            if list(islice(nested_values(value), MAX_VALUES, MAX_VALUES + 1)):
                raise ExpressionError(f"this grows past the limit of {MAX_VALUES:,} values")
            return _to_node(value)
        except ExpressionError:
            raise
        except Exception as error:
            raise ExpressionError(f"this expression cannot be worked out: {error}") from None


@lru_cache(maxsize=4096)
def compile_text(text: str) -> Compiled:
    try:
        parsed = _jinja.parse(text)
        names = meta.find_undeclared_variables(parsed)
        output = parsed.body[0].nodes if len(parsed.body) == 1 and isinstance(parsed.body[0], nodes.Output) else []
        whole = re.fullmatch(r"\{\{[-+]?(.*?)[-+]?\}\}", text, re.DOTALL)
        if whole and len(output) == 1:
            return Compiled(names, _jinja.compile_expression(whole[1], undefined_to_none=False))
        template = _jinja.from_string(parsed)
    except (TemplateSyntaxError, RecursionError) as error:
        cause = f"this is not a valid expression: {getattr(error, 'message', 'it is nested too deeply')}"
        words = re.search(r"\{\{ *(\w+(?: \w+)+) *\}\}", text)
        hint = f"For a column of that name, write {{{{ {words[1].lower().replace(' ', '_')} }}}}." if words else _RAW

        def fail(variables: dict[str, Any]) -> NoReturn:
            raise ExpressionError(cause, hint)

        return Compiled(set(), fail)
    return Compiled(names, lambda variables: _bounded(template.generate(variables)))


def _bounded(pieces: Iterable[str]) -> str:
    kept, length = [], 0
    for piece in pieces:
        kept.append(piece)
        length += len(piece) + 1
        if length > MAX_LENGTH:
            raise ExpressionError(f"this text grows past the limit of {MAX_LENGTH:,} characters")
    return "".join(["", *kept])
