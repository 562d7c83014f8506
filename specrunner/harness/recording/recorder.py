"""Collects what real models and services said, as a recording with no secret in it."""

from collections import Counter
from typing import Any

from specrunner import masking
from specrunner.harness.keys import Key
from specrunner.harness.model.exchange import Reply, Request
from specrunner.harness.model.possible import why_impossible
from specrunner.harness.ordering import branch_of
from specrunner.harness.plain_data import to_data
from specrunner.harness.recording.answers import as_answer
from specrunner.harness.recording.http import as_pattern
from specrunner.harness.recording.normalizer import Normalizer
from specrunner.harness.recording.repeated import number_masks
from specrunner.harness.recording.replay import Sent
from specrunner.harness.secrets import learn_from_request
from specrunner.harness.traffic import Incoming
from specrunner.matchers.model import as_written
from specrunner.spec.recording import VERSION
from specrunner.transcript import HttpRequest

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
        learn_from_request(request)
        self._http.append((key, request, answer))

    def answer(self, answer: Incoming) -> dict[str, Any]:
        answer = answer.uncompressed()
        headers: dict[str, list[str]] = {}
        for name, value in answer.headers:
            headers.setdefault(name.lower(), []).append(value)
        return as_answer(answer.status, headers, answer.body)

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
        recording: dict[str, Any] = to_data(head | {name: part for name, part in parts.items() if part})
        for role in ("responses", "user", "judge"):
            number_masks(recording.get(role, []))
        return masking.mask_within(recording)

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
                {
                    "sent": {key: value for key, value in part.items() if value is not None},
                    **as_response(reply, request),
                }
            )
        return written


def as_response(reply: Reply, request: Request) -> dict[str, Any]:
    if reply.error:
        return {"error": as_written(reply.error)}
    said: dict[str, Any] = {"text": reply.text} if reply.text or not reply.tool_calls else {}
    if reply.refusal:
        said = {"refusal": reply.refusal}
    elif reply.structured:
        said = {"structured": reply.tool_calls[0].args}
    elif reply.tool_calls:
        said["tool_calls"] = [{"name": call.name, "args": call.args} for call in reply.tool_calls]
        said |= {} if all(isinstance(call.args, dict) for call in reply.tool_calls) else {"unchecked": True}
    more = {
        "reasoning": reply.reasoning,
        "finish": reply.finish,
        "unchecked": why_impossible(reply, request) is not None,
        "usage": reply.usage and {"input": reply.usage[0], "output": reply.usage[1]},
        "original": reply.original,
    }
    return said | {key: value for key, value in more.items() if value}
