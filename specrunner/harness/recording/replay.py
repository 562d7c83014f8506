"""Answers model calls from a recording, as long as they are the calls that were recorded."""

from dataclasses import replace

from specrunner.harness.event_log import EventLog
from specrunner.harness.keys import Key
from specrunner.harness.model.exchange import SPEAKERS, Reply, Request, Role
from specrunner.harness.model.responses import deliver
from specrunner.harness.recording.normalizer import Normalizer, Parts
from specrunner.harness.recording.original import restored
from specrunner.harness.recording.sent import Sent
from specrunner.harness.recording.waiting import Waiting
from specrunner.matchers.values import settle
from specrunner.phrasing import counted
from specrunner.result import Finding
from specrunner.spec.real_models import RealModel
from specrunner.spec.recording import Exchange

_CHANGES = {
    "model": "is another one",
    "tool": "is offered other tools",
    "format": "is asked for another format",
    "setting": "has other settings",
    "message": "is sent something else",
    "attachment": "is sent another image or file",
}


class Replay:
    """The recorded calls of one role."""

    def __init__(
        self, exchanges: list[Exchange], role: Role, named: RealModel | None, normalizer: Normalizer, log: EventLog
    ) -> None:
        self._exchanges, self._who, self._named = exchanges, SPEAKERS[role], named
        self._reads_all, self._log = normalizer.reads_all, log
        self.answered: list[tuple[Key, int]] = []
        sents: list[Sent] = []
        for exchange in exchanges:
            sents.append(Sent.read(exchange.sent, sents))
        requests = [(sent.parts(), each.sent.branch) for sent, each in zip(sents, exchanges, strict=True)]
        self._waiting = Waiting(requests, normalizer, lambda index, now: (requests[index][0], now))

    @property
    def remaining(self) -> int:
        return len(self._waiting.left)

    def answer(self, request: Request) -> Reply:
        parts = Sent.of(request, self._named, self._reads_all).parts()
        if not (taken := self._waiting.take(parts, request.key)):
            self._log.stop(self._difference(request, parts), "stale")
        self.answered.append((request.key, taken.number))
        exchange, renamed = self._exchanges[taken.number].model_copy(update={"unchecked": True}), taken.as_for_this_run
        reply = deliver(exchange, request, (), lambda index: f"call_{taken.number + 1}_{index + 1}", self._log)
        calls = tuple(replace(call, args=renamed(call.args)) for call in reply.tool_calls)
        said = {name: renamed(getattr(reply, name)) for name in ("text", "refusal", "reasoning")}
        reply = replace(reply, tool_calls=calls, **said)
        return replace(reply, original=restored(renamed(settle(exchange.original)), reply))

    def finish(self) -> None:
        if self.remaining:
            cause = (
                f"the recording is out of date: {self._who} made {counted(self.remaining, 'call')} fewer than it has"
            )
            self._log.note(Finding(cause), "stale")

    def _difference(self, request: Request, parts: Parts) -> Finding:
        messages = request.call.messages
        if not (closest := self._waiting.closest(parts, list(self._waiting.left))):
            cause = f"the recording is out of date: {self._who} makes more calls than it has"
            return Finding(cause, actual=parts.get(f"message {len(messages) - 1}"))
        first = min(closest.labels, key=lambda label: list(_CHANGES).index(label.split()[0]), default="message")
        kind, _, which = first.partition(" ")
        if kind == "message" and all(each.get(first, "").startswith("tool: ") for each in (closest.then, parts)):
            name = messages[int(which)].name
            return closest.finding(f"{f'the tool {name}' if name else 'a tool'} gives another result now")
        return closest.finding(f"{self._who} {_CHANGES[kind]} now")
