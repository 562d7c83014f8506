"""Keeps the values of secret-looking variables out of everything that is shown or stored."""

import base64
import dataclasses
import json
import os
import re
import threading
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

from specrunner.masking import names, shapes
from specrunner.masking.names import API_KEY_NAME as API_KEY_NAME
from specrunner.masking.names import Secrecy

MASK = "***"
# What a scripted agent gets in place of a key.
PLACEHOLDER = "sk-specrunner-placeholder"
SECRET_NAME = re.compile(
    r"(^|[_.-])(api_?key|key|token|secret|password|passwd|pwd?(?<=[_.-]pwd)|pass|pat|credentials?|authorization|cookie)"
    r"([_-]?\d+)?$|(^|_)(api_?key|secret|password)_|password$",
    re.IGNORECASE,
)
# A password inside a URL or a connection string.
_EMBEDDED = re.compile(r"://[^/:@\s]*:([^/@\s]+)@|(?:key|password|pwd|secret|token|sig)=([^;&\s]+)", re.IGNORECASE)
# Anything shorter is too likely to be an ordinary word or number in a report.
SHORTEST_SECRET = 8

_secrets: list[str] = []
_patterns: set[str] = set()
_lock = threading.Lock()
T = TypeVar("T")


def redact(fields: Iterable[str], patterns: Iterable[str]) -> None:
    """Also mask the variables and fields of these names, and whatever these regular expressions match."""
    for name in fields:
        names.redact(name)
        learn({name: os.environ.get(name)})
    _patterns.update(patterns)


def is_secret_variable(name: str, value: str) -> bool:
    """Whether the whole value is a credential. An address or a path is not, even if it holds one."""
    kind, value = names.secrecy_of_variable(name), value.strip()
    if kind == Secrecy.REDACTED or any(re.fullmatch(each, value) for each in _patterns):
        return bool(value)
    if (0, len(value)) in shapes.spans(value) or (value.startswith("-----BEGIN") and any(shapes.spans(value))):
        return True
    is_setting = re.fullmatch(r"(?i)[\d.]*|true|false|yes|no|on|off|none|\w[\w+]*://.*|(~|\.*|\w:)[/\\].*\.\w+", value)
    if not kind or is_setting or (os.sep in value and os.path.exists(value)):
        return False
    return kind == Secrecy.ALWAYS or not shapes.is_words(value)


def learn(variables: Mapping[str, str | None]) -> None:
    for name, value in variables.items():
        if value and (SECRET_NAME.search(name) or is_secret_variable(name, value)):
            add(value.strip())
        for found in _EMBEDDED.finditer(value or ""):
            add(found[1] or found[2])


def learn_basic_auth(header: str) -> None:
    """Base64 hides a known password from the mask, and from nobody else."""
    scheme, _, token = header.partition(" ")
    with suppress(ValueError):
        if scheme.lower() == "basic" and mask(decoded := base64.b64decode(token).decode(errors="replace")) != decoded:
            add(token)


def add(secret: str) -> None:
    if len(secret) >= SHORTEST_SECRET and secret not in _secrets:
        escaped = (escape(secret, safe, errors="replace") for escape in (quote, quote_plus) for safe in ("", "/"))
        adopt(
            [
                secret,
                *escaped,
                json.dumps(secret)[1:-1],
                json.dumps(secret, ensure_ascii=False)[1:-1],
                repr(secret)[1:-1],
            ]
        )


def known() -> list[str]:
    return list(_secrets)


def adopt(secrets: list[str]) -> None:
    """Take over what another process knows."""
    global _secrets
    with _lock:
        # A new list, as another thread may be going through the old one.
        _secrets = sorted({*_secrets, *secrets}, key=len, reverse=True)


def mask(text: str) -> str:
    for secret in _secrets:
        if secret in text:
            text = text.replace(secret, MASK)
    return text


def mask_within(value: T) -> T:
    """Mask every text inside plain data and dataclasses. What two parts share stays shared."""
    done: dict[int, Any] = {}

    def visit(item: Any) -> Any:
        if isinstance(item, str):
            return mask(item)
        if item is None or isinstance(item, int | float):
            return item
        if id(item) not in done:
            done[id(item)] = rebuild(item)
        return done[id(item)]

    def rebuild(item: Any) -> Any:
        if isinstance(item, dict):
            return {visit(key): visit(each) for key, each in item.items()}
        if isinstance(item, list | tuple):
            return type(item)(map(visit, item))
        if dataclasses.is_dataclass(item) and not isinstance(item, type):
            return type(item)(*(visit(getattr(item, field.name)) for field in dataclasses.fields(item)))
        return item

    return visit(value) if _secrets else value


def is_in(pickled: bytes) -> bool:
    """A quick way to tell whether there is anything to mask."""
    return any(secret.encode(errors="surrogatepass") in pickled for secret in _secrets)
