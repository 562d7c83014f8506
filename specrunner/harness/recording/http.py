"""How a tool's HTTP request is written in a recording, with no secret in it, and how it is recognised on replay."""

import re
import threading
from typing import Any
from urllib.parse import unquote_plus

from specrunner.harness.event_log import EventLog
from specrunner.harness.recording.normalizer import Normalizer, hide_keys
from specrunner.masking import MASK
from specrunner.phrasing import as_json, shorten
from specrunner.result import Finding
from specrunner.spec.world import HttpMock
from specrunner.transcript import HttpRequest

# Narrower than the names of secret variables: in a request, a `key` or a `page_token` tells one request from another.
SECRET_FIELD = (
    r"(?:[\w-]*(?:api[_-]?key|(?:access|refresh|id|auth|session|security)[_-]?token|secret|password|signature"
    r"|credentials?|authorization|cookie)|token|sig|appid)"
)
_IS_SECRET = re.compile(SECRET_FIELD, re.IGNORECASE)
_IN_JSON = re.compile(rf'("{SECRET_FIELD}"\s*:\s*)(?:"(?:[^"\\]|\\.)*"|null)', re.IGNORECASE)
_IN_A_FORM = re.compile(rf"((?:^|&){SECRET_FIELD}=)[^&\s]*", re.IGNORECASE)
_LOOPBACK_PORT = re.compile(r"^(https?://(?:127\.0\.0\.1|localhost)):\d+")


def is_secret(name: str) -> bool:
    return _IS_SECRET.fullmatch(name) is not None


def as_pattern(request: HttpRequest) -> dict[str, Any]:
    """Credentials are left out whatever their value, as a replay may have none at all."""
    # The server of a test run often has a new port each time.
    url = re.sub(r"[*?]+", "*", _LOOPBACK_PORT.sub(r"\1:*", hide_keys(request.url)))
    query = {
        name: values[0] if len(values) == 1 else values
        for name, values in sorted(request.query.items())
        if not is_secret(name) and not any(MASK in hide_keys(value) for value in values)
    }
    is_text = "\ufffd" not in request.body
    body = _IN_A_FORM.sub(rf"\1{MASK}", _IN_JSON.sub(rf'\1"{MASK}"', hide_keys(request.body))) if is_text else ""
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


def _lines(pattern: dict[str, Any]) -> str:
    query = (f"{name}={value}" for name, value in pattern.get("query", {}).items())
    return "\n".join([f"{pattern.get('method')} {pattern['url']}", *query, unquote_plus(pattern.get("body", ""))])


class ReplayedHttp:
    """Recorded answers. Each serves one request: the very same if there is one, else one with other dates or ids."""

    def __init__(self, mocks: list[HttpMock], normalizer: Normalizer, log: EventLog) -> None:
        self._mocks, self._normalizer, self._log = mocks, normalizer, log
        self._lock = threading.Lock()
        self._waiting: dict[str, list[tuple[int, str]]] = {}
        for index, mock in enumerate(mocks):
            text = _lines(pattern_of(mock))
            self._waiting.setdefault(normalizer.steady(text), []).append((index, text))

    def answer(self, request: HttpRequest) -> HttpMock | None:
        text = _lines(as_pattern(request))
        with self._lock:
            if not (fitting := self._waiting.get(self._normalizer.steady(text))):
                return None
            chosen = next((each for each in fitting if each[1] == text), fitting[0])
            fitting.remove(chosen)
        return self._mocks[chosen[0]]

    def _left(self) -> list[str]:
        return [text.strip() for _, text in sorted(each for waiting in self._waiting.values() for each in waiting)]

    def difference(self, request: HttpRequest) -> Finding:
        now = _lines(as_pattern(request)).strip()
        first = now.partition("\n")[0]
        then = next((text for text in self._left() if text.partition("\n")[0] == first), None)
        cause = f"the recording is out of date: it has no answer to {shorten(str(request), 200)}"
        return Finding(cause, (), as_json(then), as_json(now)) if then else Finding(cause)

    def finish(self) -> None:
        for text in self._left()[:1]:
            cause = f"the recording is out of date: the agent no longer asks for {shorten(text.splitlines()[0], 200)}"
            self._log.note(Finding(cause), "stale")
