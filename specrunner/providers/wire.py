"""Presents an HTTP request in a provider's protocol to the gateway for model calls."""

import hashlib
import json
import re
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import replace
from functools import cached_property

from specrunner.harness import errors, session
from specrunner.harness.gateways import agent_scope, tool_messages
from specrunner.harness.gateways.functions import is_watched
from specrunner.harness.model import origin
from specrunner.harness.model.exchange import Reply, Request
from specrunner.harness.traffic import Incoming, Outgoing, Redirected, TimedOut
from specrunner.providers import ai_gateway, anthropic, bedrock, gemini, ollama, openai_chat, openai_responses
from specrunner.providers.base import Call, Json, TextEvent
from specrunner.result import Finding
from specrunner.spec.real_models import RealModel
from specrunner.spec.responses import ModelError
from specrunner.transcript import Message, ModelCall

PROTOCOLS: tuple[type[Call], ...] = (
    openai_chat.ChatCompletions,
    openai_responses.Responses,
    anthropic.Messages,
    gemini.GenerateContent,
    bedrock.Converse,
    bedrock.InvokeClaude,
    ollama.Chat,
    ai_gateway.LanguageModel,
)
_PATHS = [(re.compile(f"(?:{each.path})/?$"), each) for each in PROTOCOLS]
# As the SDKs do, whose own retries never see a real failure.
_WAITS_AFTER_OUTAGE = (0.5, 1)
# What reading data of another shape raises.
_MISFITS = (ValueError, LookupError, TypeError, AttributeError)
Send = Callable[[], Incoming]
overheard: ContextVar[list[Reply] | None] = ContextVar("overheard", default=None)


class ProviderError(Exception):
    """A real provider's answer that is no reply."""

    def __init__(self, response: Incoming, status: int, code: str | None, message: str) -> None:
        """`status` is what the answer stands for. It may have come with 200, as an error in a stream does."""
        super().__init__(f"status {response.status}{f', {code}' if code else ''}: {message}")
        self.status_code, self.code, self.body = status, code, {"message": message}
        self.retry_after = response.header("retry-after")


def read_call(request: Outgoing) -> Call | None:
    """None if it is not a call to a model."""
    address = request.url.partition("?")[0]
    for path, protocol in _PATHS if request.method == "POST" else ():
        if url := path.search(address):
            with suppress(*_MISFITS):
                if protocol.fits(body := json.loads(request.body)):
                    return protocol(url, body, session.current().provider_memory)
    return None


def _is_stream(call: Call, answer: Incoming) -> bool:
    """A small server may not know how to stream. Its reply is then streamed for it."""
    return call.streams and not answer.header("content-type").startswith("application/json")


def read_reply(call: Call, answer: Incoming) -> Reply:
    answer = answer.uncompressed()
    if answer.status != 200:
        with suppress(ValueError, AttributeError):
            if error := call.error_in(json.loads(answer.body)):
                code = error[0] or answer.header("x-amzn-errortype").partition(":")[0]
                raise ProviderError(answer, answer.status, code or None, error[1])
        raise ProviderError(answer, answer.status, None, answer.body.decode(errors="replace"))
    is_stream = _is_stream(call, answer)
    with suppress(*_MISFITS, StopIteration, struct.error):
        events = call.unpack(answer.body) if is_stream else [json.loads(answer.body)]
        for error in filter(None, map(call.error_in, events)):
            raise ProviderError(answer, 500, *error)
        whole = call.join(events) if is_stream else events[0]
        return replace(call.read(whole), original={call.protocol: whole | dict.fromkeys(whole.keys() & call.echoed)})
    # Such as a proxy's page for signing in.
    raise ProviderError(answer, 404, None, f"this is not a model's reply: {answer.body.decode(errors='replace')}")


def _original(call: Call, reply: Reply) -> Json | None:
    """The provider's own JSON, unless it says something else than the reply, as when a recording has been edited."""

    def said(each: Reply) -> object:
        calls, text = [(one.name, one.args) for one in each.tool_calls], "" if reply.structured else each.text
        return text, calls, each.refusal or None, each.reasoning or None, each.finish, each.usage

    with suppress(LookupError, TypeError, AttributeError):
        if (whole := (reply.original or {}).get(call.protocol)) and said(call.read(whole)) == said(reply):
            repeated = {key: call.body.get(key, [] if key == "tools" else None) for key in call.echoed if key in whole}
            return {**whole, **repeated}
    return None


@contextmanager
def overhearing() -> Iterator[list[Reply]]:
    """It collects the replies to specrunner's own calls, with all that a framework would drop."""
    replies: list[Reply] = []
    token = overheard.set(replies)
    try:
        yield replies
    finally:
        overheard.reset(token)


def overhear(request: Outgoing, send: Send) -> Incoming | None:
    if (replies := overheard.get()) is None or not (call := read_call(request)):
        return None
    answer = send()
    with suppress(ProviderError):
        replies.append(read_reply(call, answer))
    return answer


class WireCall:
    """A model call of the agent's, as its SDK sends it."""

    def __init__(self, call: Call, outgoing: Outgoing, send: Send) -> None:
        self._call, self._outgoing, self._send = call, outgoing, send
        self._origin, self._running = origin.current(), session.current()
        self._real_answer: Incoming | None = None
        self._is_in_conversation = session.current_branch().tool is None
        if self._origin:
            self._origin.was_heard = True
        elif call.result_ids:
            tool_messages.note_request(call.messages, call.result_ids, call.pairs_by_name)

    @cached_property
    def request(self) -> Request:
        call = self._call
        tools, messages, schema = {tool.name: tool for tool in call.tools}, tuple(call.messages), call.json_schema
        model = call.model
        if self._origin:
            # Protocols merge messages and rewrite schemas. A spec speaks of them as the agent's code does.
            built = self._origin.call.request
            if self._says_the_same(built.call.messages, messages):
                messages = built.call.messages
            if built.call.descriptions == {name: tool.description for name, tool in tools.items()}:
                tools = built.tools
            schema = schema and (built.json_schema or schema)
            model = built.call.model if built.call.model in model else model
        asked = ModelCall(model, messages, settings=call.settings)
        details = {"options": call.options, "attachments": tuple(call.attachments)}
        return Request(asked, (), tools, schema, can_force_a_tool=call.can_force_a_tool, **details)  # type: ignore[arg-type]

    def _says_the_same(self, *both: tuple[Message, ...]) -> bool:
        def words(messages: tuple[Message, ...]) -> list[str]:
            texts = {"system": [""], "tool": [""], "user": [""]}
            for each in messages:
                is_rewritten = each.role == "tool" and self._call.rewrites_results
                calls = (call.name for call in each.tool_calls)
                texts.get(each.role, texts["user"]).extend(("result" if is_rewritten else each.content, *calls))
            return list(map("".join, texts.values()))

        return all(a == b or "".join(a.split()) == "".join(b.split()) for a, b in zip(*map(words, both), strict=True))

    def refusal(self) -> Finding | None:
        fault = next(self._call.faults(), None)
        return fault and fault.under(lead=f"{self._call.provider} would refuse the agent's request: ")

    def connect(self, model: RealModel | None, request: Request) -> Callable[[], Reply]:
        if model and self._origin:
            return self._origin.call.connect(model, request)
        return self._running.frameworks.connect_in_place(model, request) if model else self._ask

    def _ask(self) -> Reply:
        waits = iter(_WAITS_AFTER_OUTAGE)
        while True:
            try:
                if (answer := self._send()).status in (301, 302, 303, 307, 308):
                    raise Redirected(answer)
                reply = read_reply(self._call, answer)
                self._real_answer = answer if _is_stream(self._call, answer) == self._call.streams else None
                return reply
            except Exception as error:
                if getattr(error, "status_code", 500) < 500 or (wait := next(waits, None)) is None:
                    raise
                time.sleep(wait)

    def timeout_within(self, delay: float) -> tuple[float, Exception] | None:
        if (limit := self._outgoing.timeout) is None or delay <= limit:
            return None
        self._answer_retries(limit, None)
        return limit, TimedOut("timed out")

    def _answer_retries(self, delay: float, outcome: Incoming | Exception | None) -> None:
        self._running.failed_requests[_asker(), self._outgoing.url, self._outgoing.body] = delay, outcome
        if self._origin and outcome:
            self._origin.has_failed = True

    def deliver(self, reply: Reply, request: Request) -> Incoming:
        call, error = self._call, reply.error
        if error and not (call.streams and reply.text):
            if not error.status:
                raise self._exception(error, reply)
            data = call.error(error.status, error.code, error.message or Incoming(error.status, [], b"").phrase)
            # The SDKs of OpenAI and Anthropic obey this. Others get the same answer again.
            self._answer_retries(0, answer := self._as_json(error.status, data, ("x-should-retry", "false")))
            return answer
        if reply.finish and reply.finish not in call.finishes:
            cause = f"no model could give this response: {call.provider} has no {reply.finish}"
            self._running.log.stop(Finding(cause, (*reply.at, "finish")))
        serial = hashlib.sha256(repr(request.key).encode()).hexdigest()[:24]
        whole = _original(call, reply) or call.write(reply, serial, *reply.tokens(request))
        call.remember(whole)
        if reply.tool_calls and not (self._origin or reply.structured):
            if self._is_in_conversation:
                tool_messages.note_reply(request.key, reply.message)
            self._running.has_unseen_tools |= not all(is_watched(each.name, self._running) for each in reply.tool_calls)
        if self._real_answer:
            return self._real_answer
        return self._as_stream(list(call.split(whole)), reply) if call.streams else self._as_json(200, whole)

    def _as_json(self, status: int, data: Json, *headers: tuple[str, str]) -> Incoming:
        own = [("content-type", "application/json"), *self._call.headers(data), *headers]
        return Incoming(status, own, json.dumps(data).encode())

    def _as_stream(self, events: list[Json], reply: Reply) -> Incoming:
        call, breaks_with = self._call, None
        if error := reply.error:
            del events[max(index for index, each in enumerate(events) if isinstance(each, TextEvent)) + 1 :]
            if error.status:
                events.append(call.error_event(error.status, error.code, error.message or "The stream broke."))
            else:
                breaks_with = self._exception(error, reply)
        return Incoming(200, [("content-type", call.stream_type)], call.pack(events, not error), breaks_with)

    def _exception(self, error: ModelError, reply: Reply) -> BaseException:
        made = errors.build(error, reply.at, self._running.log)
        if self._origin:
            return origin.ScriptedException(made)
        self._answer_retries(0, made)
        return made


def _asker() -> object:
    scope = agent_scope.current()
    return origin.current() or (scope and scope.work)


def earlier_failure(request: Outgoing) -> tuple[float, Incoming | Exception | None] | None:
    """For an SDK's own retry: how long the first try took, and its answer, which is None if it timed out."""
    if not (failed := session.current().failed_requests):
        return None
    # Within one call of a model object, the same request again is a retry. Elsewhere it has to say so.
    is_retry = origin.current() is not None or request.header("x-stainless-retry-count") not in ("", "0")
    is_retry |= re.search(r"attempt=(?!1\b)", request.header("amz-sdk-request")) is not None
    # A framework's own tries take the script's next responses. When it has no more, the failure lasts.
    is_retry |= agent_scope.current() is not None and session.current().script.is_used_up
    return failed.get((_asker(), request.url, request.body)) if is_retry else None
