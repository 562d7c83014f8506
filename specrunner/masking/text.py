"""Masks a text, and remembers the secrets that it shows."""

import base64
import re
from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote_plus

from specrunner.masking import fields, shapes, store
from specrunner.masking.names import Secrecy
from specrunner.masking.store import MASK

Span = tuple[int, int]


def mask(text: str) -> str:
    return replaced(text, [*learn_from_text(text), *store.spans(text)])


def mask_keeping_numbers(text: str) -> str:
    """For JSON that an agent will read: a secret number becomes 0."""
    return replaced(text, [*learn_from_text(text), *store.spans(text)], number="0")


def secrets_in(text: str) -> list[str]:
    return [text[start:end] for start, end in sorted({*learn_from_text(text), *store.spans(text)})]


def mask_known(text: str) -> str:
    """For bytes that are no text, where something may look like a field by chance."""
    return replaced(text, list(store.spans(text)))


def learn_from_text(text: str) -> list[Span]:
    """Gives the places of the secrets that the text itself shows to be such."""
    spans = list(shapes.spans(text))
    for start, end in spans:
        store.add(text[start:end])
    # JSON in a form field or an XML attribute, or an address in a query.
    if "%22" in text or "%3D" in text or "&quot;" in text:
        import html

        remember(decoded := html.unescape(unquote_plus(text)), fields.in_text(decoded))
    return spans + remember(text, fields.in_text(text))


def remember(text: str, found: Iterable[fields.Found]) -> list[Span]:
    """A service may echo a secret, or the agent may pass one on, so each is masked wherever else it turns up."""
    spans = []
    for start, end, secrecy in found:
        spans.append((start, end))
        if secrecy == Secrecy.REDACTED:
            store.add(text[start:end], store.SHORTEST_REDACTED)
        elif not shapes.is_plain_word(text[start:end]):
            store.add(text[start:end])
    return spans


def learn_basic_auth(header: str) -> None:
    """Base64 hides a password from the mask, and from nobody else."""
    scheme, _, token = header.partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "basic":
            store.add(token)
            user, _, password = base64.b64decode(token).decode(errors="replace").partition(":")
            remember(user, fields.in_value("", user, Secrecy.IF_RANDOM if password else Secrecy.UNLESS_WORDS))
            remember(password, fields.in_value("", password, Secrecy.ALWAYS))


def replaced(text: str, spans: list[Span], number: str = "") -> str:
    """Secrets that overlap become one mask."""
    parts, done = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if start >= done:
            parts += [text[done:start], _mask_for(text, start, end, number)]
        done = max(done, end)
    return "".join([*parts, text[done:]]) if parts else text


def _mask_for(text: str, start: int, end: int, number: str) -> str:
    """In place of a number in JSON a mask needs quotes."""
    is_number = re.fullmatch(r"-?[\d.]+", text[start:end])
    key = is_number and re.search(r'(\\*")\s*:\s*$', text[max(start - 20, 0) : start])
    return number or f"{key[1]}{MASK}{key[1]}" if key else MASK
