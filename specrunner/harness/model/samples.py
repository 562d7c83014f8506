"""Makes up small, readable data that fits a JSON Schema."""

import math
import re
from contextlib import suppress
from typing import Any

from specrunner.matchers.json_schema import follow_ref

_FORMATS = {
    "date": "2030-01-15",
    "date-time": "2030-01-15T09:00:00Z",
    "time": "09:00:00",
    "duration": "PT1H",
    "email": "customer@example.com",
    "uri": "https://example.com/",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "ipv4": "192.0.2.1",
}
_BY_NAME = {"date": "2024-01-15", "url": _FORMATS["uri"], "email": _FORMATS["email"], "ticker": "AAPL"}
_A_SCHEMA = {"type": "object", "properties": {"summary": {"type": "string"}}, "required": ["summary"]}
_CLASSES = {r"\d": "1", r"\w": "a", r"\s": " ", r"\S": "a", "^": "a"}
_NUMBERS = (1, 0, 10, 100)
# A schema may refer to itself. Below the first depth, lists are empty and what may be null is.
_DEEP, _DEEPEST = 4, 16


def sample(schema: Any, name: str = "text", choice: int = 0, whole: dict[str, Any] | None = None) -> Any:
    """`choice` varies each enum, flag and number. `whole` is the schema that references start from."""
    return _Sampler(whole or schema, choice).of(schema, name, 0)


class _Sampler:
    """A maker of values that fit the parts of one JSON Schema."""

    def __init__(self, whole: Any, choice: int) -> None:
        self._whole, self._choice = whole, choice

    def of(self, schema: Any, name: str, depth: int) -> Any:
        schema = schema if isinstance(schema, dict) else {}
        if depth > _DEEPEST:
            return None
        if "$ref" in schema:
            return self.of(follow_ref(schema, self._whole), name, depth + 1)
        if "const" in schema:
            return schema["const"]
        if values := schema.get("enum"):
            return values[self._choice % len(values)]
        if isinstance(examples := schema.get("examples"), list) and examples:
            return examples[0]
        if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
            fitting = (each for each in options if (each == {"type": "null"}) == (depth > _DEEP))
            return self.of(next(fitting, options[0]), name, depth)
        kind = schema.get("type") or ("object" if "properties" in schema else "string")
        kind = next((each for each in kind if each != "null"), "null") if isinstance(kind, list) else kind
        if kind == "object":
            return self._mapping(schema, depth) or (_A_SCHEMA if name.lower().endswith("schema") else {})
        if kind == "array":
            return self._list(schema, name, depth)
        if kind in ("integer", "number"):
            return _number(schema, kind == "integer", _NUMBERS[self._choice % len(_NUMBERS)])
        if kind == "boolean":
            return self._choice % 2 == 0
        return _text(schema, name) if kind == "string" else None

    def _mapping(self, schema: dict[str, Any], depth: int) -> dict[str, Any]:
        properties = schema.get("properties") or {}
        keys = schema.get("required") or [key for key, each in properties.items() if _has_no_default(each)]
        return {key: self.of(properties.get(key), key, depth + 1) for key in keys}

    def _list(self, schema: dict[str, Any], name: str, depth: int) -> list[Any]:
        if fixed := schema.get("prefixItems"):
            return [self.of(each, name, depth + 1) for each in fixed]
        size = schema.get("minItems") or (1 if depth <= _DEEP and schema.get("maxItems") != 0 else 0)
        return [self.of(schema.get("items"), name, depth + 1) for _ in range(size)]


def _has_no_default(schema: Any) -> bool:
    return not (isinstance(schema, dict) and "default" in schema)


def _number(schema: dict[str, Any], is_whole: bool, wanted: int) -> float:
    above, below = schema.get("exclusiveMinimum", -math.inf), schema.get("exclusiveMaximum", math.inf)
    low, high = max(schema.get("minimum", -math.inf), above), min(schema.get("maximum", math.inf), below)
    step = schema.get("multipleOf", 1)
    ends = [low, low + step, high, high - step] if wanted <= 1 else [high, high - step, low, low + step]
    candidates = [wanted * step, *filter(math.isfinite, [*ends, (low + high) / 2])]
    fitting = (each for each in candidates if low <= each <= high and above < each < below)
    found = next((each for each in fitting if not is_whole or each == int(each)), 1)
    return int(found) if found == int(found) else float(found)


def _text(schema: dict[str, Any], name: str) -> str:
    if schema.get("format") in _FORMATS:
        return _FORMATS[schema["format"]]
    if isinstance(schema.get("default"), str) and schema["default"]:
        return str(schema["default"])
    words = _BY_NAME.get(name.lower().rpartition("_")[2]) or f"sample {name.replace('_', ' ').strip()}"
    words = words.ljust(schema.get("minLength", 0), "x")[: schema.get("maxLength")]
    if pattern := schema.get("pattern"):
        guesses = [words, *re.findall(r"[\w@+./:-]*\w", schema.get("description") or ""), _spelt_out(pattern)]
        with suppress(re.error):
            return next((each for each in guesses if re.search(pattern, each)), words)
    return words


def _spelt_out(pattern: str) -> str:
    """Text for the simple patterns that ids and codes have, such as ^[A-Z]{3}-\\d+$."""
    parts = re.findall(r"(\[[^]]+\]|\\.|[^^$()])(?:\{(\d+),?\d*\}|[+*?])?", re.sub(r"\|[^)]*|\?:", "", pattern))
    firsts = ((re.match(r"\[?(\\?.)", atom), int(times or 1)) for atom, times in parts)
    return "".join(_CLASSES.get(first[1], first[1][-1]) * times for first, times in firsts if first)
