"""Writes specs, and pieces of them, for people to read and edit."""

import re
from collections.abc import Iterator
from typing import Any

from specrunner.phrasing import flow_yaml

Keys = tuple[str, ...]
_WIDTH = 100
_ONE_ENTRY_A_LINE = frozenset(("tests", "turns", "responses", "expect", "tool_mocks", "sent", "executed"))
_LONGEST_PHRASE = 70
_CALENDAR = (
    r"(?:Mon|Tues?|Wed(?:nes)?|Thu(?:rs)?|Fri|Sat(?:ur)?|Sun)(?:day)?|Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?"
    r"|May|June?|July?|Aug(?:ust)?|Sep(?:tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?|[AP]M|o'clock"
)
_AMOUNT = r"[$€£₩]?\d{1,3}(?:,\d{3})*%?[.,;]?(?!\S)"
# Dates and ids change by themselves in a prompt. A plain amount is a rule. Braces would be read as a template.
_UNSTEADY = re.compile(
    rf"(?:(?<!\S)\d\S* )?\b(?:{_CALENDAR})\b(?:[.,]? +\d\S*)?|(?<!\S)(?!{_AMOUNT})\S*[\d{{}}<>]\S*|\*\*\*+"
)


def spec_text(data: dict[str, Any], comments: dict[Keys, str] | None = None) -> str:
    """Each comment goes above the first entry that has its path of keys."""
    return "".join(f"{line}\n" for line in _entries(_literal(data), (), dict(comments or {})))


def _entries(data: dict[str, Any], above: Keys, comments: dict[Keys, str]) -> Iterator[str]:
    for key, value in data.items():
        path, name = (*above, key), flow_yaml(key)
        if comment := comments.pop(path, None):
            yield from [""] * (not above)
            yield from (f"# {line}" for line in comment.splitlines())
        if _fits_one_line(value, path):
            yield f"{name}: {flow_yaml(value)}"
        else:
            yield f"{name}:"
            inner = _entries(value, path, comments) if isinstance(value, dict) else _items(value, path, comments)
            yield from (line and f"  {line}" for line in inner)


def _items(items: list[Any], path: Keys, comments: dict[Keys, str]) -> Iterator[str]:
    for index, item in enumerate(items):
        yield from [""] * (path == ("tests",) and index > 0)
        is_block = path[-1] in ("tests", "turns", "responses") or not _fits_one_line(item, (*path, ""))
        if isinstance(item, dict) and item and is_block:
            first, *rest = _entries(item, path, comments)
            yield from (f"- {first}", *(f"  {line}" for line in rest))
        else:
            yield f"- {flow_yaml(item)}"


def _fits_one_line(value: Any, path: Keys) -> bool:
    if not value or not isinstance(value, dict | list):
        return True
    return path[-1] not in _ONE_ENTRY_A_LINE and 3 * len(path) + len(f"{path[-1]}: {flow_yaml(value)}") <= _WIDTH


def _literal(value: Any) -> Any:
    """With text that looks like a template kept as it is."""
    if isinstance(value, dict):
        return {key: _literal(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_literal(each) for each in value]
    return re.sub(r"\{[{%]", r"{{ '\g<0>' }}", value) if isinstance(value, str) else value


def phrases_of(text: str, absent_from: str = "") -> list[str]:
    """Short pieces of the text that should still be there tomorrow: the start of each sentence."""
    pieces = re.split(r"\n|(?<=[.!?])\s", _UNSTEADY.sub("\n", text))
    cut = (each.strip(" \t\r#*-:,;\"'[]") for each in pieces)
    short = (each if len(each) <= _LONGEST_PHRASE else each[:_LONGEST_PHRASE].rsplit(" ", 1)[0] for each in cut)
    usable = [each for each in short if re.search(r"\w\w", each) and each.isprintable() and each not in absent_from]
    sentences = [each for each in usable if len(each.split()) >= 3 or each.endswith((".", "!", "?", "。"))]
    return list(dict.fromkeys(sentences)) or sorted(usable, key=len)[-1:]


def phrase_of(text: str, absent_from: str = "") -> str | None:
    return next(iter(phrases_of(text, absent_from)), None)


def text_check(text: str) -> Any:
    """A TEXT matcher that this text meets, and other text does not."""
    phrase = phrase_of(text)
    return {"contains": phrase} if phrase and phrase != text else text
