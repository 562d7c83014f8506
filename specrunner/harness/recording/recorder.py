"""Collects what real models and services said, as a recording with no secret in it."""

import base64
import re
from collections import Counter
from typing import Any

from specrunner import masking
from specrunner.harness.model.exchange import Reply, Request
from specrunner.harness.ordering import branch_of
from specrunner.harness.plain_data import to_data
from specrunner.harness.recording.http import SECRET_FIELD, as_pattern, is_secret
from specrunner.harness.recording.normalizer import Normalizer
from specrunner.harness.recording.replay import Sent
from specrunner.harness.timeline import Key
from specrunner.matchers.model import as_written
from specrunner.spec.recording import VERSION
from specrunner.transcript import HttpRequest

_KEPT_HEADER = re.compile(r"content-(type|disposition|range)|location|link|retry-after|etag|x-total(-count|-pages)?")
_SECRET_VALUE = re.compile(rf'(?:"{SECRET_FIELD}"\s*:\s*"|(?:^|[?&#]){SECRET_FIELD}=)([^"&\s]+)', re.IGNORECASE)
_LOOK_BACK = 20


class Recorder:
    """The model calls, HTTP traffic and embeddings of one live run."""

    def __init__(self, normalizer: Normalizer) -> None:
        self._normalizer = normalizer
        self._exchanges: dict[str, list[tuple[Request, Reply]]] = {"agent": [], "user": [], "judge": []}
        self._http: list[tuple[Key, HttpRequest, dict[str, Any]]] = []
        self.embeddings: dict[str, str] = {}
        self.out_of_time = False

    def add(self, role: str, request: Request, reply: Reply) -> None:
        self._exchanges[role].append((request, reply))

    def add_http(self, key: Key, request: HttpRequest, answer: dict[str, Any]) -> None:
        _learn_from_request(request)
        self._http.append((key, request, answer))

    def answer(self, status: int, headers: dict[str, list[str]], body: bytes) -> dict[str, Any]:
        """A service's answer as a mock's keys. Of the headers, only those that are known to hold no credential."""
        for cookie in headers.get("set-cookie", ()):
            _learn_cookie(cookie.partition(";")[0])
        _learn_from_text(body.decode(errors="replace"))
        _learn_from_text(headers.get("location", [""])[0])
        kept = {name: values[0] for name, values in sorted(headers.items()) if _KEPT_HEADER.fullmatch(name)}
        return {"status": status, **({"headers": kept} if kept else {}), **_body(body)}

    def as_recording(self, test: str, passed: bool) -> dict[str, Any]:
        models = {
            role: ", ".join(sorted({r.call.model for r, _ in each})) for role, each in self._exchanges.items() if each
        }
        http = sorted(self._http, key=lambda each: each[0])
        parts = {
            "models": models,
            "responses": self._written("agent"),
            "user": self._written("user"),
            "judge": self._written("judge"),
            "http_mocks": [as_pattern(request) | answer | {"times": 1} for _, request, answer in http],
            "embeddings": dict(sorted(self.embeddings.items())),
            "out_of_time": self.out_of_time,
        }
        head = {"version": VERSION, "test": test, "outcome": "passed" if passed else "failed"}
        return masking.mask_within(to_data(head | {name: part for name, part in parts.items() if part}))  # type: ignore[no-any-return]

    def _written(self, role: str) -> list[dict[str, Any]]:
        exchanges = sorted(self._exchanges[role], key=lambda each: each[0].key)
        sents = [Sent.of(request) for request, _ in exchanges]
        steady = [sent.steady(self._normalizer) for sent in sents]
        alike, written = Counter(steady), []
        for index, ((request, reply), sent) in enumerate(zip(exchanges, sents, strict=True)):
            earlier = range(index - 1, max(index - _LOOK_BACK, 0) - 1, -1)
            starts = (
                i
                for i in earlier
                if len(steady[i]) < len(steady[index])
                and steady[index][: len(steady[i])] == steady[i]
                and not sents[i].renamed_ids(sent, self._normalizer)
            )
            if (start := next(starts, None)) is not None and sents[start].messages:
                part: dict[str, Any] = {"continues": start + 1}
                sent = sent._replace(messages=sent.messages[len(sents[start].messages) :])
            else:
                part = {"model": sent.model, "tools": sent.tools or None, "format": sent.format}
            part["messages"] = [{speaker: text} for speaker, text in sent.messages]
            part["branch"] = branch_of(request.key) if alike[steady[index]] > 1 else None
            written.append(
                {"sent": {key: value for key, value in part.items() if value is not None}, **as_response(reply)}
            )
        return written


def as_response(reply: Reply) -> dict[str, Any]:
    if reply.error:
        return {"error": as_written(reply.error)}
    said: dict[str, Any] = {"text": reply.text} if reply.text or not reply.tool_calls else {}
    if reply.structured:
        said = {"structured": reply.tool_calls[0].args}
    elif reply.tool_calls:
        said["tool_calls"] = [{"name": call.name, "args": call.args} for call in reply.tool_calls]
        said |= {} if all(isinstance(call.args, dict) for call in reply.tool_calls) else {"unchecked": True}
    return said | ({"usage": {"input": reply.usage[0], "output": reply.usage[1]}} if reply.usage else {})


def _learn_from_request(request: HttpRequest) -> None:
    """A service may echo a credential, or the agent may pass one on, so each is masked wherever it turns up."""
    for name, values in request.query.items():
        if is_secret(name) or (name == "key" and len(values[0]) > 15):
            masking.add(values[0])
    for name, value in request.headers.items():
        if name == "cookie":
            for cookie in value.split(";"):
                _learn_cookie(cookie)
        elif (is_secret(name) or masking.SECRET_NAME.search(name)) and name != "idempotency-key":
            masking.add(value.split(" ")[-1])
    _learn_from_text(request.body)


def _learn_cookie(cookie: str) -> None:
    # A plain word is a preference, and masking it would spoil each prompt that has it.
    if not (value := cookie.partition("=")[2].strip()).isalpha() or len(value) > 15:
        masking.add(value)


def _learn_from_text(text: str) -> None:
    for value in _SECRET_VALUE.findall(text):
        masking.add(value)


def _body(body: bytes) -> dict[str, Any]:
    """As text even when it is JSON: a tool that hands the body on must get the same characters."""
    try:
        return {"text": body.decode()}
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(masking.mask(body.decode("latin-1")).encode("latin-1")).decode()}
