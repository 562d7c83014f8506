"""Collects what real models and services said, as a recording with no secret in it."""

import base64
import json
import re
from collections import Counter
from typing import Any

from specrunner import masking
from specrunner.harness.exchange import Reply, Request
from specrunner.harness.lanes import Key, branch_of
from specrunner.harness.plain_data import to_data
from specrunner.harness.replay import Sent
from specrunner.harness.volatile import Volatile
from specrunner.matchers.model import as_written
from specrunner.spec.recording import VERSION
from specrunner.transcript import HttpRequest

_KEPT_HEADERS = ("content-type", "location", "link", "retry-after", "etag")
_SECRET_FIELD = re.compile(
    r"(^|_)(api_?key|(access|refresh|id|auth|session)_?token|secret|password)$|^token$", re.IGNORECASE
)
_LOOK_BACK = 20


class Recorder:
    def __init__(self, volatile: Volatile) -> None:
        self._volatile = volatile
        self._exchanges: dict[str, list[tuple[Request, Reply]]] = {"agent": [], "user": [], "judge": []}
        self._http: list[tuple[Key, HttpRequest, dict[str, Any]]] = []
        self.embeddings: dict[str, str] = {}
        self.out_of_time = False

    def add(self, role: str, request: Request, reply: Reply) -> None:
        self._exchanges[role].append((request, reply))

    def add_http(self, key: Key, request: HttpRequest, status: int, headers: dict[str, str], body: bytes) -> None:
        _learn_credentials(request, headers)
        answer: dict[str, Any] = {"status": status}
        if kept := {name: headers[name] for name in _KEPT_HEADERS if name in headers}:
            answer["headers"] = kept
        self._http.append((key, request, answer | _body(body)))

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
            "http_mocks": [self._pattern(request) | answer | {"times": 1} for _, request, answer in http],
            "embeddings": dict(sorted(self.embeddings.items())),
            "out_of_time": self.out_of_time,
        }
        head = {"version": VERSION, "test": test, "outcome": "passed" if passed else "failed"}
        return masking.mask_within(to_data(head | {name: part for name, part in parts.items() if part}))  # type: ignore[no-any-return]

    def _written(self, role: str) -> list[dict[str, Any]]:
        exchanges = sorted(self._exchanges[role], key=lambda each: each[0].key)
        sents = [Sent.of(request) for request, _ in exchanges]
        steady = [sent.steady(self._volatile) for sent in sents]
        alike, written = Counter(steady), []
        for index, ((request, reply), sent) in enumerate(zip(exchanges, sents, strict=True)):
            earlier = range(index - 1, max(index - _LOOK_BACK, 0) - 1, -1)
            starts = (
                i
                for i in earlier
                if len(steady[i]) < len(steady[index]) and steady[index][: len(steady[i])] == steady[i]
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

    def _pattern(self, request: HttpRequest) -> dict[str, Any]:
        """What will tell this request from others on replay: the parts that hold no secret, date or id."""
        steady = self._volatile.steady
        query = {name: values[0] for name, values in sorted(request.query.items()) if steady(values[0]) == values[0]}
        url = re.sub(r"[*?]+", "*", steady(request.url))
        # The server of a test run often has a new port each time.
        pattern = {"method": request.method, "url": re.sub(r"^(https?://(127\.0\.0\.1|localhost)):\d+", r"\1:*", url)}
        is_steady = request.body and steady(request.body) == request.body and "\ufffd" not in request.body
        return pattern | ({"query": query} if query else {}) | ({"body": request.body} if is_steady else {})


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


def _learn_credentials(request: HttpRequest, answer_headers: dict[str, str]) -> None:
    """A service may echo a credential, or the agent may pass one on, so each is masked wherever it turns up."""
    masking.learn({name: values[0] for name, values in request.query.items() if name != "key" or len(values[0]) > 15})
    for name, value in (*request.headers.items(), *answer_headers.items()):
        if masking.SECRET_NAME.search(name) and name != "idempotency-key":
            parts = value.split(";")[: 1 if name == "set-cookie" else None]
            for part in parts:
                masking.add(part.partition("=")[2] if "cookie" in name else part.split(" ")[-1])
    _body(request.body.encode(errors="replace"))
    masking.learn({name: value for name, value in re.findall(r"(\w+)=([^&\s]+)", request.body[:10_000])})


def _body(body: bytes) -> dict[str, Any]:
    try:
        text = body.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(body).decode()}
    try:
        json.loads(text, object_hook=_learn_secret_fields)
    except (ValueError, RecursionError):
        pass
    # As text even when it is JSON: a tool that hands the body on must get the same characters.
    return {"text": text}


def _learn_secret_fields(fields: dict[str, Any]) -> dict[str, Any]:
    for name, value in fields.items():
        if isinstance(value, str) and _SECRET_FIELD.search(name):
            masking.add(value)
    return fields
