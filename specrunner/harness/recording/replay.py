"""Answers model calls from a recording, as long as they are the calls that were recorded."""

import json
import threading
from dataclasses import replace
from typing import Any, NamedTuple

from specrunner.harness.event_log import EventLog
from specrunner.harness.keys import Key
from specrunner.harness.model.exchange import SPEAKERS, Reply, Request, Role
from specrunner.harness.model.responses import deliver
from specrunner.harness.ordering import branch_of
from specrunner.harness.recording import masks
from specrunner.harness.recording.normalizer import Normalizer
from specrunner.matchers.values import settle
from specrunner.phrasing import as_json, counted
from specrunner.result import Finding
from specrunner.spec.recording import Exchange
from specrunner.transcript import ToolCall


class Sent(NamedTuple):
    """All of a request that a recording is bound to."""

    model: str
    tools: list[Any]
    format: Any
    messages: list[tuple[str, str]]

    @classmethod
    def of(cls, request: Request) -> "Sent":
        tools = [
            {"name": t.name, "description": t.description, "parameters": t.parameters} for t in request.tools.values()
        ]
        messages = [(message.role, message.text) for message in request.call.messages]
        return cls(request.call.model, sorted(tools, key=lambda tool: str(tool["name"])), request.json_schema, messages)

    @property
    def text(self) -> str:
        return "\n".join(f"{role}: {text}" for role, text in self.messages)

    def renamed_ids(self, later: "Sent", normalizer: Normalizer) -> dict[str, str]:
        """What the later request has in place of each id and each numbered mask."""
        renamed: dict[str, str] = {}
        for (_, then), (_, now) in zip(self.messages, later.messages, strict=False):
            renamed |= normalizer.renamed_ids(masks.filled_in(then, now), now)
            renamed.update(masks.values_of_numbered(then, now))
        return renamed

    def lines(self) -> tuple[str, ...]:
        head = [f"tool: {json.dumps(tool, ensure_ascii=False, sort_keys=True, default=str)}" for tool in self.tools]
        head += [f"format: {as_json(self.format)}"] if self.format is not None else []
        return (*head, *(f"{role}: {text}" for role, text in self.messages))

    def steady(self, normalizer: Normalizer) -> tuple[str, ...]:
        return (f"model: {self.model}", *map(normalizer.steady, self.lines()))

    def fits(self, later: "Sent", normalizer: Normalizer) -> bool:
        """Whether the later request is the same but for its secrets."""
        then, now = self.lines(), later.lines()
        if (self.model, len(then)) != (later.model, len(now)):
            return False
        return all(a == b or masks.fits(a, b, normalizer) for a, b in zip(then, now, strict=True))


class Replay:
    """The recorded calls of one role."""

    def __init__(self, exchanges: list[Exchange], role: Role, normalizer: Normalizer, log: EventLog) -> None:
        self._who, self._normalizer, self._log = SPEAKERS[role], normalizer, log
        # To a judge, a booking's date is what matters, so only readings of the clock may differ.
        self._minds_dates = role == "judge"
        self.answered: list[tuple[Key, int]] = []
        self._lock = threading.Lock()
        self._waiting: dict[tuple[str, ...], list[tuple[int, Exchange, Sent]]] = {}
        whole: list[Sent] = []
        for number, exchange in enumerate(exchanges, 1):
            part = exchange.sent
            before = whole[part.continues - 1] if part.continues else Sent("", [], None, [])
            sent = Sent(
                part.model or before.model,
                before.tools if part.tools is None else settle(part.tools),
                settle(part.format) if "format" in part.model_fields_set else before.format,
                before.messages + [pair for message in part.messages for pair in message.items()],
            )
            whole.append(sent)
            self._waiting.setdefault(sent.steady(normalizer), []).append((number, exchange, sent))

    @property
    def remaining(self) -> int:
        return sum(map(len, self._waiting.values()))

    def answer(self, request: Request) -> Reply:
        sent = Sent.of(request)
        steady = sent.steady(self._normalizer)
        with self._lock:
            fitting = self._waiting.get(steady) or self._with_other_secrets(sent)
            if not fitting:
                self._log.stop(self._difference(steady), "stale")
            branch = branch_of(request.key)
            chosen = next((each for each in fitting if each[1].sent.branch == branch), fitting[0])
            fitting.remove(chosen)
            self.answered.append((request.key, chosen[0] - 1))
        number, exchange, recorded = chosen
        if self._minds_dates and not self._normalizer.keeps_its_dates(recorded.text, sent.text):
            then, now = (self._normalizer.without_ids(each.text) for each in (recorded, sent))
            self._log.stop(self._changed("is sent other dates now", then, now), "stale")
        unchecked = exchange.model_copy(update={"unchecked": True})
        reply = deliver(unchecked, request, (), lambda index: f"call_{number}_{index + 1}", self._log)
        reply = replace(reply, original=settle(exchange.original))
        renamed = recorded.renamed_ids(sent, self._normalizer)
        return _with_ids(reply, renamed) if renamed else reply

    def _with_other_secrets(self, sent: Sent) -> list[tuple[int, Exchange, Sent]]:
        return next((each for each in self._waiting.values() if each and each[0][2].fits(sent, self._normalizer)), [])

    def finish(self) -> None:
        if self.remaining:
            cause = (
                f"the recording is out of date: {self._who} made {counted(self.remaining, 'call')} fewer than it holds"
            )
            self._log.note(Finding(cause), "stale")

    def _difference(self, steady: tuple[str, ...]) -> Finding:
        left = [key for key, waiting in self._waiting.items() if waiting]
        if not left:
            return Finding(
                f"the recording is out of date: {self._who} makes more calls than it holds", actual=steady[-1]
            )
        closest = min(left, key=lambda key: len(set(key).symmetric_difference(steady)))
        kinds = {line.partition(":")[0] for line in set(closest).symmetric_difference(steady)}
        ways = {"model": "is another one", "tool": "is offered other tools"}
        how = next((words for kind, words in ways.items() if kind in kinds), "is sent something else")
        # Only what differs, as a prompt and its tools can run to pages.
        then, now = ([line for line in a if line not in b] for a, b in ((closest, steady), (steady, closest)))
        return self._changed(f"{how} now", "\n".join(then if kinds else closest), "\n".join(now if kinds else steady))

    def _changed(self, how: str, then: str, now: str) -> Finding:
        return Finding(f"the recording is out of date: {self._who} {how}", (), as_json(then), as_json(now))


def _with_ids(reply: Reply, renamed: dict[str, str]) -> Reply:
    """The reply as the model would have given it, had it been shown this run's ids and secrets."""

    def rename(text: str) -> str:
        for old, new in renamed.items():
            text = text.replace(old, new)
        return text

    calls = tuple(ToolCall(call.name, masks.each_text(call.args, rename), call.id) for call in reply.tool_calls)
    return replace(reply, text=rename(reply.text), tool_calls=calls, original=masks.each_text(reply.original, rename))
