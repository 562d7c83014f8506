"""Finds the secrets that stand under a name: in JSON at any depth, forms, addresses, XML, multipart and log lines."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from specrunner.masking import shapes
from specrunner.masking.names import Secrecy, secrecy
from specrunner.masking.store import MASK

# Each pattern starts only where a word does and gives nothing back, so that a long text is read once.
_PAIR = r"""(?<![\w.\[\]%-])([\w.\[\]%-]++)(\\*+["'])?[ \t]*+(=>|=(?!=)|:(?!//))[ \t]*+"""
_OPENING_QUOTE = r"""(?:\[(?:\s|\\++n)*+|b|\w++\()?(\\*+)(["'])"""
_NEXT_IN_LIST = r""",(?:\s|\\++n)*+(\\*+)(["'])"""
_SCHEME = r"(?i:(?:bearer|basic|token|bot|api-?key|key|ssws) (?=\S+$))"
_BREAK = r"(?:\r?\n|(?:\\++r)?\\++n)"
_QUOTE = r"""\\*+["']"""
_NAME_THEN_VALUE = {
    "</": r"<([\w:.-]++)[^<>]*+>\s*+(?:<!\[CDATA\[)?((?:[^<\]]|\](?!\]>))*+)(?:\]\]>\s*+)?</",
    "(": rf"""\(b?{_QUOTE}([\w-]++){_QUOTE}, b?{_QUOTE}([^"'\\]*+){_QUOTE}\)""",
    "form-data": rf"form-data; name={_QUOTE}([^\"\\\n]++){_QUOTE}[^\r\n\\]{{0,200}}+"
    rf"(?:{_BREAK}Content-[^\r\n\\]++){{0,3}}{_BREAK}{{2}}([^\r\n\\]*+)",
    "name": rf"""\bname(?:{_QUOTE})?[:=] ?{_QUOTE}([\w.-]++){_QUOTE}[^<>{{}}]{{1,60}}?"""
    rf"""\b(?:value|content)(?:{_QUOTE})?[:=] ?{_QUOTE}([^"'\\]*+)""",
}
_USER_INFO = r"""://([^\s/:@"'<>\\]*+)(?::([^\s/"<>\\]*))?@"""
_COOKIE = r"(?:^|[;,] ?)([^\s=;,]++)=\"?([^\s;,\"]*+)"


class Found(NamedTuple):
    """Where a secret stands in a text, and what its name says of it."""

    start: int
    end: int
    secrecy: Secrecy


def in_text(text: str) -> Iterator[Found]:
    if ":" in text or "=" in text:
        yield from _in_pairs(text)
    for marker, pattern in _NAME_THEN_VALUE.items():
        for found in re.finditer(pattern, text) if marker in text else ():
            yield from in_value(found[1], found[2].rstrip(), secrecy(found[1]), found.start(2))
    for found in re.finditer(_USER_INFO, text) if "@" in text else ():
        yield from in_value("", found[1], Secrecy.IF_RANDOM, found.start(1))
        yield from in_value("", found[2] or "", Secrecy.ALWAYS, found.start(2))


def in_value(name: str, value: str, kind: Secrecy, at: int = 0) -> Iterator[Found]:
    """The secret parts of one value, which starts `at` this place in its text."""
    if not kind:
        return
    if name.lower().endswith("cookie") and "=" in value:
        for cookie in re.finditer(_COOKIE, value):
            own = Secrecy.ALWAYS if cookie[1].lower().endswith("sid") else secrecy(cookie[1])
            # Most of the others are preferences, and masking one would spoil each prompt that has it.
            if own or (len(cookie[2]) >= 12 and not shapes.is_words(cookie[2])):
                yield from in_value("", cookie[2], max(own, Secrecy.ALWAYS), at + cookie.start(2))
    elif kind < Secrecy.REDACTED and (scheme := re.match(_SCHEME, value)):
        yield from in_value("", value[scheme.end() :], Secrecy.ALWAYS, at + scheme.end())
    elif _is_secret(value, kind):
        yield Found(at, at + len(value), kind)


def _is_secret(value: str, kind: Secrecy) -> bool:
    # A recorded JWT has a mask for its signature, and must otherwise stay whole.
    if shapes.is_stand_in(value) or value.endswith(f".{MASK}") or (kind < Secrecy.REDACTED and shapes.is_remark(value)):
        return False
    if kind == Secrecy.IF_RANDOM:
        return shapes.is_random(value)
    if kind == Secrecy.UNLESS_WORDS:
        is_one_piece = re.fullmatch(r"[!-~]{8,}", value) and "://" not in value
        return bool(is_one_piece) and (len(value) >= 16 or not shapes.is_words(value))
    return True


def _in_pairs(text: str) -> Iterator[Found]:
    read_to = 0
    for pair in re.finditer(_PAIR, text):
        if pair.start() < read_to or not (kind := secrecy(name := pair[1])):
            continue
        at = pair.end()
        if kind == Secrecy.REDACTED and (end := _end_of_json(text, at)):
            for leaf in re.compile(r'"((?:[^"\\]|\\.)*+)"(\s*:)?|(?<=": )[\d.]+|(?<=":)[\d.]+').finditer(text, at, end):
                if not leaf[2]:
                    part = 0 if leaf[1] is None else 1
                    yield from in_value(name, leaf[part], kind, leaf.start(part))
            read_to = end
        elif opening := re.compile(_OPENING_QUOTE).match(text, at):
            # In os.getenv("API_KEY") the text is a name.
            if not opening[0].startswith(("getenv(", "input(", "getpass(")):
                yield from _in_quotes(text, opening, name, kind)
        else:
            read_to, kind = _unquoted(text, pair, kind)
            yield from in_value(name, text[at:read_to], kind, at)


def _end_of_json(text: str, start: int) -> int | None:
    with suppress(ValueError, RecursionError):
        if text.startswith(("{", "["), start):
            # A slice, as an error would count the lines of all the text before it.
            return start + json.JSONDecoder().raw_decode(text[start : start + 20_000])[1]
    return None


def _in_quotes(text: str, opening: re.Match[str] | None, name: str, kind: Secrecy) -> Iterator[Found]:
    is_list = opening is not None and opening[0].startswith("[")
    while opening:
        # Each level of JSON inside JSON doubles the backslashes before a quote, and adds one.
        level = len(opening[1])
        quotes = re.compile(rf"(?<!\\)(\\*+){opening[2]}|$", re.MULTILINE).finditer(text, opening.end())
        closing = next(each for each in quotes if each[1] is None or len(each[1]) % (2 * level + 2) <= level)
        end = closing.start() + max(len(closing[1] or "") - level, 0)
        yield from in_value(name, text[opening.end() : end], kind, opening.end())
        opening = re.compile(_NEXT_IN_LIST).match(text, closing.end()) if is_list else None


def _unquoted(text: str, pair: re.Match[str], kind: Secrecy) -> tuple[int, Secrecy]:
    """Where a value without quotes ends, and how far to trust its name."""
    is_cookie = pair[1].lower().endswith("cookie")
    pattern = r"""[^\r\n"'\\]*+""" if is_cookie else r"""(?i:(?:bearer|basic|token) )?[^\s"'<>&;,\\]*+"""
    whole = re.compile(pattern).match(text, pair.end())
    assert whole
    value = whole[0].rstrip(")]}.")
    before, after = text[pair.start() - 1 : pair.start()], text[whole.end() : whole.end() + 1]
    is_in_a_form = pair[0].endswith("=") and (before in ("?", "&", ";", "#") or after == "&" or not before + after)
    # Elsewhere it may be prose or code, as in "password: at least 8" and api_key=settings.key.
    is_code = re.match(r"[\[{]|[\w.]++[(\[]|[A-Za-z_.]*[_.][A-Za-z_.]*$", value)
    is_prose = shapes.is_plain_word(value) or (len(value) < 6 and kind < Secrecy.REDACTED)
    return pair.end() + len(value), kind if is_in_a_form or not (is_code or is_prose) else Secrecy.NONE
