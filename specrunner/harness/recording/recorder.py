"""Collects what real models and services said, as a recording with no secret in it."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from specrunner import masking
from specrunner.harness.keys import Key
from specrunner.harness.model.exchange import Reply, Request
from specrunner.harness.model.possible import why_impossible
from specrunner.harness.ordering import branch_of
from specrunner.harness.plain_data import to_data
from specrunner.harness.recording.answers import as_answer
from specrunner.harness.recording.http import parts_of
from specrunner.harness.recording.made_ids import MadeIds
from specrunner.harness.recording.moments import READING, in_one_word
from specrunner.harness.recording.normalizer import OF_THE_PROCESS, Parts, any_of, digest_of
from specrunner.harness.recording.original import shortened
from specrunner.harness.recording.repeated import number_masks
from specrunner.harness.recording.requests import as_recorded
from specrunner.harness.recording.sent import Sent
from specrunner.harness.traffic import Incoming, Outgoing
from specrunner.masking.data import Verbatim
from specrunner.matchers.model import as_written
from specrunner.spec.recording import VERSION
from specrunner.spec.test import Plan
from specrunner.transcript import HttpRequest

_LOOK_BACK = 20
_KEYS = {"agent": "responses", "user": "user", "judge": "judge"}


class Recorder:
    """The model calls, HTTP traffic and embeddings of one live run."""

    def __init__(self, plan: Plan, made: MadeIds) -> None:
        self._plan, self._made = plan, made
        self._exchanges: dict[str, list[tuple[Request, Reply]]] = {role: [] for role in _KEYS}
        self._http: list[tuple[Key, HttpRequest, Outgoing, Incoming | str]] = []
        self.embeddings: dict[str, str] = {}
        """By their texts."""
        self.clock: dict[str, Any] = {}
        self.out_of_time = False

    def add(self, role: str, request: Request, reply: Reply) -> None:
        self._exchanges[role].append((request, reply))

    def add_http(self, key: Key, request: HttpRequest, sent: Outgoing, answer: Incoming | str) -> None:
        """`answer` names the error if none came."""
        self._http.append((key, request, sent, answer))

    def as_recording(self, test: str, passed: bool, seconds: float) -> dict[str, Any]:
        sents = {role: self._sents(role) for role in _KEYS}
        http = sorted(self._http, key=lambda each: each[0])
        answers = [{"error": it} if isinstance(it, str) else as_answer(it, asked.method) for _, asked, _, it in http]
        requests = [as_recorded(request, sent) for _, request, sent, _ in http]
        compared = {role: [sent.parts() for sent in each] for role, each in sents.items()}
        compared["http"] = list(map(parts_of, requests))
        texts = {text for each in compared.values() for parts in each for text in parts.values()}
        # A secret that the run made up is not listed, nor is a piece of one.
        made = self._made.found_in(map(masking.mask, texts | self.embeddings.keys()))
        varying = "|".join((any_of(made), READING, OF_THE_PROCESS))
        branches = _branches([key for key, *_ in http], compared["http"], varying)
        parts = {
            "clock": self.clock and self.clock | {"seconds": math.ceil(seconds)},
            "models": {role: ", ".join(sorted({s.model for s in each})) for role, each in sents.items() if each},
            **{key: list(self._written(role, sents[role], compared[role], varying)) for role, key in _KEYS.items()},
            "http_mocks": [a | b | c for a, b, c in zip(requests, branches, answers, strict=True)],
            "embeddings": dict(sorted((digest_of(text), vector) for text, vector in self.embeddings.items())),
            "embedded": sorted(text for text in self.embeddings if self._may_differ(text, varying)),
            "made": made,
            "out_of_time": self.out_of_time,
        }
        head = {"version": VERSION, "test": test, "outcome": "passed" if passed else "failed"}
        recording: dict[str, Any] = to_data(head | {name: part for name, part in parts.items() if part})
        for key in _KEYS.values():
            number_masks(recording.get(key, []))
        recording |= {key: _verbatim(recording[key]) for key in ("clock", "embeddings") if key in recording}
        for mock in recording.get("http_mocks", ()):
            mock |= _verbatim({key: mock[key] for key in ("base64", "digest") if key in mock})
        return masking.mask_within(recording)

    def _may_differ(self, text: str, varying: str) -> bool:
        return any(re.search(each, in_one_word(text)) for each in (varying, *self._plan.replay_ignore))

    def _sents(self, role: str) -> list[Sent]:
        self._exchanges[role].sort(key=lambda each: each[0].key)
        return [Sent.of(request, getattr(self._plan.models, role, None)) for request, _ in self._exchanges[role]]

    def _written(self, role: str, sents: list[Sent], compared: list[Parts], varying: str) -> Iterator[dict[str, Any]]:
        branches = _branches([request.key for request, _ in self._exchanges[role]], compared, varying)
        for index, (request, reply) in enumerate(self._exchanges[role]):
            yield {"sent": _as_written(sents, index) | branches[index], **as_response(reply, request)}


def _verbatim(part: dict[str, Any]) -> dict[str, Any]:
    return {Verbatim(key): Verbatim(each) if isinstance(each, str) else each for key, each in part.items()}


def _branches(keys: list[Key], requests: list[Parts], varying: str) -> list[dict[str, str]]:
    """A request names its branch if another branch sent the like."""
    steady = [re.sub(varying, "", "\n".join(parts.values())) for parts in requests]
    senders = Counter(text for text, _ in set(zip(steady, map(branch_of, keys), strict=True)))
    return [{"branch": branch_of(key)} if senders[text] > 1 else {} for key, text in zip(keys, steady, strict=True)]


def _as_written(sents: list[Sent], index: int) -> dict[str, Any]:
    sent, earlier = sents[index], range(index - 1, max(index - _LOOK_BACK, 0) - 1, -1)
    messages, attachments = sent.messages, sent.attachments
    if (start := next((i for i in earlier if sent.goes_on_from(sents[i])), None)) is None:
        # Under this key, the name of a setting tells whether it is secret.
        settings = masking.mask_within({"config": sent.settings})["config"]
        part = {"model": sent.model, "settings": settings or None, "tools": sent.tools or None, "format": sent.format}
    else:
        part = {"continues": start + 1}
        messages, attachments = messages[len(sents[start].messages) :], attachments[len(sents[start].attachments) :]
    part |= {"messages": [{speaker: text} for speaker, text in messages], "attachments": attachments or None}
    return {key: value for key, value in part.items() if value is not None}


def as_response(reply: Reply, request: Request) -> dict[str, Any]:
    if reply.error:
        return {"error": as_written(reply.error)}
    said: dict[str, Any] = {"text": reply.text} if reply.text or not reply.tool_calls else {}
    if reply.refusal:
        said = {"refusal": reply.refusal}
    elif reply.structured:
        said = {"structured": reply.tool_calls[0].args}
    elif reply.tool_calls:
        said["tool_calls"] = [
            {"name": call.name, "args": call.args} | ({"id": call.id} if call.id else {}) for call in reply.tool_calls
        ]
        said |= {} if all(isinstance(call.args, dict) for call in reply.tool_calls) else {"unchecked": True}
    more = {
        "reasoning": reply.reasoning,
        "finish": reply.finish,
        "unchecked": why_impossible(reply, request) is not None,
        "usage": reply.usage and {"input": reply.usage[0], "output": reply.usage[1]},
        "original": shortened(reply),
    }
    return said | {key: value for key, value in more.items() if value}
