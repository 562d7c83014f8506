"""How a tool's HTTP request is written in a recording, with no secret in it."""

import base64
import hashlib
import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from specrunner.harness.compression import decompress
from specrunner.harness.recording.masks import hide_keys
from specrunner.harness.traffic import Outgoing
from specrunner.masking import MASK, mask_within
from specrunner.masking.names import Secrecy, secrecy, secrecy_of_variable
from specrunner.masking.store import SHORTEST
from specrunner.spec.world import HttpMock
from specrunner.transcript import HttpRequest

_NO_CREDENTIAL = r"(?i)(bearer|token|basic)? *(none|null)?"
# Most headers tell of the client or of one attempt. These choose what the service acts on, or answers with.
_SCOPE = re.compile(
    r"(.*-)?(account|tenant|org|organi[sz]ation|project|workspace|customer|user|team|merchant)(-?id)?"
    r"|(.*-)?(on-behalf-of|api-version)|accept-language|range"
)
_LOOPBACK_PORT = re.compile(r"^(https?://(?:127\.0\.0\.1|localhost)):\d+")


def as_pattern(request: HttpRequest) -> dict[str, Any]:
    """Credentials are left out whatever their value, as a replay may have none at all."""
    # The server of a test run often has a new port each time.
    url = re.sub(r"[*?]+", "*", _LOOPBACK_PORT.sub(r"\1:*", hide_keys(request.url)))
    hidden = {
        name: list(map(hide_keys, values)) for name, values in mask_within(replace(request, body="")).query.items()
    }
    query = {
        name: values[0] if len(values) == 1 else values
        for name, values in sorted(hidden.items())
        if secrecy(name) < (Secrecy.UNLESS_WORDS if MASK in values else Secrecy.ALWAYS)
    }
    body = hide_keys(request.body) if "\ufffd" not in request.body else ""
    parts = {"method": request.method, "url": url, "query": query, "body": body}
    return {name: part for name, part in parts.items() if part}


def pattern_of(mock: HttpMock) -> dict[str, Any]:
    lists = {name: each if isinstance(each, list) else [each] for name, each in mock.query.items()}
    query = {name: [text.equals for text in texts] for name, texts in lists.items()}
    parts = {
        "method": mock.method,
        "url": mock.url,
        "query": {name: values[0] if len(values) == 1 else values for name, values in sorted(query.items())},
        "body": mock.body and mock.body.equals,
    }
    return {name: part for name, part in parts.items() if part}


def as_recorded(request: HttpRequest, sent: Outgoing) -> dict[str, Any]:
    """The pattern, with what the keys of a mock cannot say."""
    body = decompress(sent.body, sent.header("content-encoding")) or sent.body
    boundary = re.match(r'(?i)multipart/.*boundary="?([^";]+)', sent.header("content-type"))
    parts, text = _parts_of(body, boundary[1].encode()) if boundary else {}, _as_text(body)
    named = ((place, _variable_with(value)) for place, value in credentials(request))
    found = ((place, variable) for place, variable in named if variable or not may_be_an_id(place))
    more = {
        # Under this key, the name of a field tells whether it is secret.
        "parts": mask_within({"value": parts})["value"],
        "digest": not parts and text is None and _digest(body),
        # Another machine may lack the variable.
        "scope": {name: value for name, value in scope_of(request).items() if not _is_from_a_variable(value)},
        "authorized": [{"by": place, "variable": name} if name else {"by": place} for place, name in found],
    }
    pattern = as_pattern(replace(request, body="" if parts else text or ""))
    return pattern | {name: part for name, part in more.items() if part}


def scope_of(request: HttpRequest) -> dict[str, str]:
    return {name: hide_keys(value) for name, value in sorted(request.headers.items()) if _SCOPE.fullmatch(name)}


def _is_from_a_variable(value: str) -> bool:
    return MASK in value or value in os.environ.values() or _variable_with(value) is not None


def credentials(request: HttpRequest) -> Iterator[tuple[str, str]]:
    """The place of each, and its value."""
    for name, value in sorted(request.headers.items()):
        if name == "cookie":
            yield from ((f"the cookie {key}", own) for key, own in sorted(re.findall(r"([^\s=;]+)=([^;]*)", value)))
        elif secrecy(name) >= Secrecy.UNLESS_WORDS and not re.fullmatch(_NO_CREDENTIAL, value):
            yield f"the header {name}", value
    for name, (value, *_) in sorted(request.query.items()):
        if secrecy(name) and not re.fullmatch(_NO_CREDENTIAL, value):
            yield f"the parameter {name}", value


def may_be_an_id(place: str) -> bool:
    """A parameter such as `key` counts as a credential only if its value came from a variable."""
    kind, _, name = place.rpartition(" ")
    return kind.endswith("parameter") and secrecy(name) == Secrecy.IF_RANDOM


def _variable_with(credential: str) -> str | None:
    with suppress(ValueError):
        if credential.lower().startswith("basic "):
            credential = base64.b64decode(credential[6:]).decode(errors="replace")
    names = (name for name, value in sorted(os.environ.items()) if len(value) >= SHORTEST and value in credential)
    return max(names, key=secrecy_of_variable, default=None)


def _parts_of(body: bytes, boundary: bytes) -> dict[str, Any]:
    """The fields and files of a multipart body, by name."""
    fields: dict[str, list[Any]] = {}
    for number, part in enumerate((b"\r\n" + body).split(b"\r\n--" + boundary)[1:-1], 1):
        head, _, content = part.partition(b"\r\n\r\n")
        named = dict(re.findall(r'(?i)\b(name|filename)="?([^"\r;]*)', headers := head.decode(errors="replace")))
        value: Any = _digest(content) if (text := _as_text(content)) is None else text
        if "filename" in named:
            kind = re.search(r"(?i)content-type: *([^\r]*)", headers)
            value = {"file": named["filename"], **({"type": kind[1]} if kind else {}), "content": value}
        fields.setdefault(named.get("name") or str(number), []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}


def _as_text(body: bytes) -> str | None:
    text = body.decode(errors="replace")
    return None if re.search("[\0\ufffd]", text) else text


def _digest(body: bytes) -> str:
    """An archive says when it was packed, so only what is in it counts."""
    import zipfile

    if body.startswith(b"PK"):
        with suppress(zipfile.BadZipFile, ValueError), zipfile.ZipFile(io.BytesIO(body)) as archive:
            # In a workbook or a document, this file has the time of saving.
            members = ((each.filename, each.CRC) for each in archive.infolist() if each.filename != "docProps/core.xml")
            body = repr(sorted(members)).encode()
    return f"sha256:{hashlib.sha256(decompress(body, 'gzip') or body).hexdigest()[:16]}"
