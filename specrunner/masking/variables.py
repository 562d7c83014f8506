"""The secrets in environment variables."""

import os
import re
from collections.abc import Iterable, Mapping

from specrunner.masking import fields, names, shapes, store
from specrunner.masking.names import Secrecy
from specrunner.masking.text import learn_from_text

_ADDRESS = r"\w[\w+]*://[^/]*"
_SETTING = rf"(?i)[\d.]*|true|false|yes|no|on|off|none|{_ADDRESS}.*|(~|\.*|\w:)[/\\].*\.\w+"
# Whoever has such an address can use it.
_SECRET_ADDRESS = r"(?i)hook|(^|_)(rpc|ping|heartbeat)(_|$)"


def redact(fields: Iterable[str], patterns: Iterable[str]) -> None:
    """Also mask the variables and fields of these names, and whatever these regular expressions match."""
    shapes.redacted.update(patterns)
    for name in fields:
        names.redact(name)
        learn({each: os.environ.get(each) for each in (name, name.upper())})


def is_secret_variable(name: str, value: str) -> bool:
    """Whether the whole value is a credential. An address or a path is not, even if it holds one."""
    kind, value = names.secrecy_of_variable(name), value.strip()
    spans = list(shapes.spans(value))
    if kind == Secrecy.REDACTED or (0, len(value)) in spans or (spans and value.startswith("-----BEGIN")):
        return bool(value)
    if not kind or re.fullmatch(_SETTING, value) or (os.sep in value and os.path.exists(value)):
        return False
    return kind == Secrecy.ALWAYS or not shapes.is_words(value)


def is_api_key(name: str, value: str) -> bool:
    """Whether a placeholder can stand for it. A password, a private key or a JWT may have to be real to be read."""
    has_the_shape = re.fullmatch(r"[\w-]+", value) and (0, len(value)) in shapes.known_spans(value)
    return bool(has_the_shape or (names.API_KEY_NAME.search(name) and not value.isdigit()))


def learn(variables: Mapping[str, str | None]) -> None:
    for name, given in variables.items():
        value, kind = (given or "").strip(), names.secrecy_of_variable(name)
        if kind == Secrecy.REDACTED:
            store.add(value, store.SHORTEST_REDACTED)
        elif len(value) < store.SHORTEST:
            continue
        elif is_secret_variable(name, value) or (kind == Secrecy.ALWAYS and value.isdigit()):
            store.add(value)
        learn_from_text(value)
        # In a setting, even a plain word under such a name is a password.
        for found in fields.in_text(f";{value}"):
            store.add(value[found.start - 1 : found.end - 1])
        if "/" in value and (kind == Secrecy.ALWAYS or re.search(_SECRET_ADDRESS, name)):
            _learn_path(re.sub(rf"^{_ADDRESS}|\?.*", "", value).strip("/"))


def _learn_path(path: str) -> None:
    # All of it, so that a recording is the same whoever's address it was.
    if secret_parts := [part for part in path.split("/") if len(part) >= 12 and not shapes.is_words(part)]:
        for each in (path, *secret_parts):
            store.add(each)
