"""How a tool's HTTP request is written in a recording, with no secret in it, and how it is recognised on replay."""

import re
import threading
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, unquote_plus

from specrunner.harness.event_log import EventLog
from specrunner.harness.recording import masks
from specrunner.harness.recording.normalizer import Normalizer, hide_keys
from specrunner.masking import MASK, mask_within
from specrunner.masking.names import Secrecy, secrecy
from specrunner.phrasing import as_json, shorten
from specrunner.result import Finding
from specrunner.spec.world import HttpMock
from specrunner.transcript import HttpRequest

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


def _lines(pattern: dict[str, Any]) -> str:
    query = (f"{name}={value}" for name, value in pattern.get("query", {}).items())
    return "\n".join([f"{pattern.get('method')} {pattern['url']}", *query, unquote_plus(pattern.get("body", ""))])


def _fits(then: dict[str, Any], now: dict[str, Any], normalizer: Normalizer) -> bool:
    """Whether two requests differ only in their secrets. A client leaves out a parameter whose key is missing."""
    (old, old_body), (new, new_body) = _parameters(then), _parameters(now)
    for name in old.keys() ^ new.keys():
        if secrecy(name) < Secrecy.UNLESS_WORDS and MASK not in str(old.get(name) or new.get(name)):
            return False
    pairs = [(re.sub(r"(?<!:)\*", MASK, then["url"]), now["url"]), (old_body, new_body)]
    pairs += [(str(old[name]), str(new[name])) for name in old.keys() & new.keys() if old[name] != MASK]
    return then.get("method") == now["method"] and all(masks.fits(*pair, normalizer) for pair in pairs)


def _parameters(pattern: dict[str, Any]) -> tuple[dict[str, Any], str]:
    """Those of the query and of a form, and the body if it is no form."""
    query, body = pattern.get("query", {}), pattern.get("body", "")
    form = parse_qsl(body, keep_blank_values=True) if re.fullmatch(r"[\w.%\[\]-]++=\S*", body) else []
    if form and len(dict(form)) == len(form):
        return query | {f"form {name}": value for name, value in form}, ""
    return query, body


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
        text = _lines(pattern := as_pattern(request))
        with self._lock:
            if not (fitting := self._waiting.get(self._normalizer.steady(text)) or self._with_other_secrets(pattern)):
                return None
            chosen = next((each for each in fitting if each[1] == text), fitting[0])
            fitting.remove(chosen)
        return self._mocks[chosen[0]]

    def has_address_of(self, request: HttpRequest) -> bool:
        return any(mock.addresses(request) for mock in self._mocks)

    def _with_other_secrets(self, now: dict[str, Any]) -> list[tuple[int, str]]:
        groups = filter(None, self._waiting.values())
        return next((each for each in groups if _fits(pattern_of(self._mocks[each[0][0]]), now, self._normalizer)), [])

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
