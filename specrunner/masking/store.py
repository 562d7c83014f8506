"""The secrets that this process has seen, and where they turn up in a text."""

import json
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from specrunner.masking import shapes

MASK = "***"
# Anything shorter is too likely to be an ordinary word or number in a report.
SHORTEST = 8
SHORTEST_REDACTED = 4
# With more starts than this, one walk along a text is quicker than a search for each.
_FEW = 100
_HEAD = 16
# A longer one is masked only where it is found, as looking for it would be slow.
_LONGEST = 8192

_secrets: dict[str, None] = {}
_lengths_by_start: dict[str, tuple[int, ...]] = {}
_by_head: dict[str, str] = {}
_lock = threading.Lock()


def add(secret: str, shortest: int = SHORTEST) -> None:
    """Mask it from now on, also as addresses, JSON, XML and Python write it."""
    if not shortest <= len(secret) <= _LONGEST or secret in _secrets or MASK in secret or shapes.is_stand_in(secret):
        return
    if re.fullmatch(r"[\w.-]+", secret, re.ASCII):
        adopt([secret])
    else:
        adopt(form for each in _decoded(secret) if len(each) >= shortest for form in _encoded(each))


def _decoded(secret: str) -> set[str]:
    import html

    forms = {secret, unquote(secret), unquote_plus(secret), html.unescape(secret)}
    with suppress(ValueError):
        for _ in range(3):
            forms.add(secret := json.loads(f'"{secret}"'))
    return forms


def _encoded(secret: str) -> Iterator[str]:
    import html

    yield from (secret, repr(secret)[1:-1], html.escape(secret), html.escape(secret, quote=False))
    yield from (escape(secret, safe, errors="replace") for escape in (quote, quote_plus) for safe in ("", "/"))
    for is_ascii in (True, False):
        once = json.dumps(secret, ensure_ascii=is_ascii)[1:-1]
        yield from (once, once.replace("/", r"\/"), json.dumps(once, ensure_ascii=is_ascii)[1:-1])


def adopt(secrets: Iterable[str]) -> None:
    """Take these as they are, as when another process knows them."""
    with _lock:
        for secret in secrets:
            if secret not in _secrets:
                _secrets[secret] = None
                start = secret[:SHORTEST_REDACTED]
                _lengths_by_start[start] = tuple(sorted({len(secret), *_lengths_by_start.get(start, ())}, reverse=True))
                _by_head[secret[:_HEAD]] = secret


def known() -> list[str]:
    return list(_secrets)


def count() -> int:
    return len(_secrets)


def spans(text: str) -> Iterator[tuple[int, int]]:
    for start in _starts(text):
        pieces = (text[start : start + length] for length in _lengths_by_start[text[start : start + SHORTEST_REDACTED]])
        if secret := next(filter(_secrets.__contains__, pieces), None):
            end = start + len(secret)
            # A number or a short value is also part of many that have nothing to do with it.
            is_common = len(secret) < SHORTEST or secret.isdigit()
            if not (is_common and (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())):
                yield start, end
        elif secret := _by_head.get(text[start : start + _HEAD]):
            # A message may have been cut short before its secret was known.
            end = text.find("...", start + _HEAD, start + len(secret) + 3)
            if end > 0 and secret.startswith(text[start:end]):
                yield start, end


def _starts(text: str) -> Iterator[int]:
    if len(_lengths_by_start) > _FEW:
        yield from (at for at in range(len(text)) if text[at : at + SHORTEST_REDACTED] in _lengths_by_start)
        return
    # A copy, as another thread may add to it.
    for start in [start for start in tuple(_lengths_by_start) if start in text]:
        at = -1
        while (at := text.find(start, at + 1)) >= 0:
            yield at
