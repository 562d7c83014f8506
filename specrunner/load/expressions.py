"""Sandboxed, strict Jinja over values as they were typed."""

import json
import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache, wraps
from operator import eq, ge, gt, le, lt, ne
from typing import Any, NoReturn

from jinja2 import StrictUndefined, TemplateSyntaxError, Undefined, meta, nodes, pass_context
from jinja2.environment import TemplateExpression
from jinja2.sandbox import ImmutableSandboxedEnvironment, safe_range
from jinja2.utils import missing
from jinja2.visitor import NodeTransformer

from specrunner.load import expression_limits as limits
from specrunner.phrasing import listed, nearest, quoted
from specrunner.tree import NULL, Bare, Cell, Map, Seq, YesOrNo, as_typed, scalar_value, spelled

# No variable can have this name.
_BUDGET = "<budget>"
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
        return Cell(value) if isinstance(value, Cell) else value if type(value) in (Bare, YesOrNo) else str(value)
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
    number = scalar_value(spelled(value)) if isinstance(value, Cell) else None
    return value if number is None else number


def _unread_number(cell: Any, other: Any, operator: str) -> str:
    """A cell such as 1,200 that is reckoned with a number, in quotes. As text, it would be repeated or joined."""
    if not (isinstance(cell, Cell) and isinstance(_number(other), int | float)):
        return ""
    works_on_text = operator in ("*", "%") or (operator == "+" and isinstance(other, Cell))
    return "" if works_on_text and not re.match(r"\W*\d", cell) else quoted(cell)


def _strictly(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Jinja's own int and float give 0 for anything that they cannot read."""

    def converted(value: Any) -> Any:
        try:
            return convert(str(value) if isinstance(value, Undefined) else _number(value))
        except (TypeError, ValueError):
            raise ExpressionError(f"{quoted(value)} is not a number") from None

    return converted


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset(("+", "-", "*", "/", "//", "**", "%"))
    concat = staticmethod(limits.joined)

    def getattr(self, obj: Any, attribute: str) -> Any:
        # A field named items or values is the field, not the method.
        return obj[attribute] if isinstance(obj, dict) and attribute in obj else super().getattr(obj, attribute)

    def call(self, context: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        # The sandbox hands out a wrapper in place of str.format.
        method = function if hasattr(function, "__self__") else getattr(function, "__wrapped__", None)
        if hasattr(method, "__self__"):
            given = [value for name, value in kwargs.items() if name not in ("_loop_vars", "_block_vars")]
            limits.foresee(method.__name__, method.__self__, [*args, *given])  # type: ignore[union-attr]
        return super().call(context, function, *args, **kwargs)

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if all(isinstance(_number(each), int | float) for each in (left, right)):
            left, right = _number(left), _number(right)
            if operator == "**":
                limits.refuse_past(int(right * math.log10(abs(left) or 1)), limits.MAX_DIGITS, "digits")
        elif unread := _unread_number(left, right, operator) or _unread_number(right, left, operator):
            hint = "Write it with plain digits, as in 1200.5. To join texts, use ~."
            raise ExpressionError(f"the cell {unread} is not a number", hint)
        elif operator == "%":
            limits.foresee("format", left, [right])
        elif operator == "*":
            repeated, times = (right, left) if isinstance(left, int) else (left, right)
            values, characters = limits.size_of(repeated)
            if isinstance(times, int):
                limits.refuse_past((values - 1) * times, limits.MAX_VALUES, "values")
                limits.refuse_past(characters * times, limits.MAX_LENGTH, "characters")
        return super().call_binop(context, operator, left, right)


def _foreseeing(name: str, apply: Callable[..., Any]) -> Callable[..., Any]:
    # Some filters are handed a part of Jinja ahead of their value.
    first = int(hasattr(apply, "jinja_pass_arg"))

    @wraps(apply)
    def applied(*args: Any, **kwargs: Any) -> Any:
        # replace is the one filter for which it matters which argument comes first.
        by_name = (kwargs[key] for key in sorted(kwargs, key=lambda key: key != "old"))
        limits.foresee(name, args[first], [*args[first + 1 :], *by_name])
        return apply(*args, **kwargs)

    return applied


def _as_condition(value: Any) -> Any:
    if spelled(value) in ("no", "n", "off"):
        hint = "Write false there, or compare the text, as in answer == 'yes'."
        raise ExpressionError(f"{value} is text, and would count as true in this condition", hint)
    return value


class _Guarded(NodeTransformer):
    """Rewrites a template so that each value and each round of a loop is paid for, and each condition is looked at."""

    def generic_visit(self, node: Any, *args: Any, **kwargs: Any) -> Any:
        super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.body.insert(0, nodes.ExprStmt(_filtered(nodes.Const(None), "<paid>")))
        if isinstance(node, nodes.For | nodes.If | nodes.CondExpr) and node.test:
            node.test = _condition(node.test)
        elif isinstance(node, nodes.Not):
            node.node = _condition(node.node)
        elif isinstance(node, nodes.CallBlock):
            node.call = node.call.node  # type: ignore[assignment]
        elif isinstance(node, nodes.Getattr | nodes.Getitem) and isinstance(node.node, nodes.Filter):
            # Looking into a value is quick, whatever its size.
            node.node = node.node.node if isinstance(node.node.node, nodes.Name) else node.node
        is_value = isinstance(node, nodes.Expr) and getattr(node, "ctx", "load") == "load"
        is_part = isinstance(node, nodes.Slice | nodes.NSRef | nodes.TemplateData | nodes.And | nodes.Or)
        return _filtered(node, "<paid>") if is_value and not is_part else node


def _condition(test: Any) -> Any:
    if isinstance(test, nodes.And | nodes.Or):
        return type(test)(_condition(test.left), _condition(test.right))
    return _filtered(test, "<condition>")


def _filtered(node: nodes.Expr, name: str) -> nodes.Filter:
    return nodes.Filter(node, name, [], [], None, None)


_jinja = _Sandbox(undefined=_Missing, keep_trailing_newline=True, comment_start_string="\0{#", finalize=_as_text)
_jinja.filters = {name: _foreseeing(name, apply) for name, apply in _jinja.filters.items()}
_jinja.filters.update(int=_strictly(int), float=_strictly(float), string=str)
_jinja.filters["<paid>"] = pass_context(lambda context, value: context[_BUDGET].pay_for(value))
_jinja.filters["<condition>"] = _as_condition
_jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
# A global would hide a column of the same name.
_jinja.globals = {}


@dataclass(frozen=True)
class Compiled:
    names: set[str]
    run: Callable[[dict[str, Any]], Any]

    def evaluate(self, variables: dict[str, Any]) -> Any:
        try:
            return _to_node(self.run({"range": safe_range, _BUDGET: limits.Budget(), **_to_python(variables)}))
        except (ExpressionError, limits.PastLimit):
            raise
        except Exception as error:
            raise ExpressionError(f"this expression cannot be worked out: {error}") from None


@lru_cache(maxsize=4096)
def compile_text(text: str) -> Compiled:
    try:
        parsed = _Guarded().visit(_jinja.parse(text))
        output = parsed.body[0].nodes if len(parsed.body) == 1 and isinstance(parsed.body[0], nodes.Output) else []
        is_one_value = len(output) == 1 and text.startswith("{{") and text.endswith("}}")
        if is_one_value:
            parsed.body = [nodes.Assign(nodes.Name("result", "store"), output[0])]
        names = meta.find_undeclared_variables(parsed.set_lineno(1).set_environment(_jinja))
        template = _jinja.from_string(parsed)
    except (TemplateSyntaxError, SyntaxError, RecursionError) as error:
        cause = f"this is not a valid expression: {getattr(error, 'message', 'it is nested too deeply')}"
        words = re.search(r"\{\{ *(\w+(?: \w+)+) *\}\}", text)
        hint = f"For a column of that name, write {{{{ {words[1].lower().replace(' ', '_')} }}}}." if words else _RAW

        def fail(variables: dict[str, Any]) -> NoReturn:
            raise ExpressionError(cause, hint)

        return Compiled(set(), fail)
    return Compiled(names, TemplateExpression(template, False) if is_one_value else template.render)
