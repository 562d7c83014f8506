"""Puts values into words for messages."""

import json
import re
import shlex
import unicodedata
from collections.abc import Iterable
from typing import Any

from specrunner.masking import mask

_NEEDS_NO_QUOTES = re.compile(r"[^\W\d][\w.-]*")


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def shorten(text: str, limit: int = 80) -> str:
    # Masked first: half a secret would no longer be recognised.
    text = mask(text)
    return text if len(text) <= limit else f"{text[: limit - 3]}..."


def quoted(value: Any, limit: int = 80) -> str:
    return shorten(as_json(value), limit)


def call_text(name: str, args: Any) -> str:
    if not isinstance(args, dict):
        return f"{name}({as_json(args)})"
    return f"{name}({', '.join(f'{key}={as_json(value)}' for key, value in args.items())})"


def flow_yaml(value: Any) -> str:
    """One line of YAML to paste into a spec."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow_yaml(key)}: {flow_yaml(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(flow_yaml, value)) + "]"
    is_word = isinstance(value, str) and _NEEDS_NO_QUOTES.fullmatch(value)
    return value if is_word and value.lower() not in ("true", "false", "null") else as_json(value)


def shell_word(text: str) -> str:
    """Quoted so that a shell takes it as it is. Double quotes, where they are safe, also work on Windows."""
    if re.fullmatch(r"[\w./:=@+-]+", text):
        return text
    if not text.isprintable():
        plain = (each if each.isprintable() and each not in "\\'" else _as_bytes(each) for each in text)
        return f"$'{''.join(plain)}'"
    return shlex.quote(text) if re.search(r'["$`\\!%]', text) else f'"{text}"'


def _as_bytes(character: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in character.encode(errors="replace"))


def character_name(character: str) -> str:
    name = "TAB" if character == "\t" else unicodedata.name(character, "a control character")
    return f"U+{ord(character):04X} ({name.lower()})"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str], limit: int = 30) -> str:
    every = list(items)
    more = f", and {len(every) - limit:,} more" if len(every) > limit else ""
    return ", ".join(every[:limit]) + more or "none"


def nearest(name: str, names: Iterable[str], likeness: float = 0.6) -> str | None:
    import difflib

    by_folded = {each.casefold(): each for each in names}
    close = difflib.get_close_matches(unicodedata.normalize("NFKC", name[:100]).casefold(), by_folded, 1, likeness)
    return by_folded[close[0]] if close else None


def suggestion(name: str, names: Iterable[str], label: str = "Choose from") -> str:
    every = list(names)
    close = nearest(name, every)
    return f"Did you mean {close}?" if close else f"{label}: {listed(every, 40)}."
