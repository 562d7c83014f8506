"""Anthropic's Messages, at Anthropic itself and on Vertex AI."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, ClassVar

from specrunner.harness.model.exchange import Reply, pieces
from specrunner.providers import rules
from specrunner.providers.base import Call, Json, TextEvent, add_up, as_object, as_text, parsed, runs, usage_in, without
from specrunner.result import Finding
from specrunner.transcript import ToolCall

SIGNATURE = "c2lnbmVk"
_ERRORS = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
_ENDING = ("stop_reason", "stop_sequence", "stop_details", "container")


class Messages(Call):
    """POST /v1/messages."""

    protocol = "anthropic"
    provider = "Anthropic"
    path = r"/messages|/anthropic/models/(?P<model>[^/:]+):(?:rawPredict|streamRawPredict)"
    conversation = ("messages", "system", "tools", "thread")
    finishes: ClassVar = {"length": "max_tokens", "content_filter": "refusal"}

    @classmethod
    def fits(cls, body: Json) -> bool:
        return "messages" in body and "max_tokens" in body

    def read_request(self) -> None:
        # The SDK's tool runner leaves what it has sent before on the server.
        earlier = self.memory.get((self.body.get("thread") or {}).get("previous_message_id", ""), {"messages": []})
        body = self._thread = earlier | self.body | {"messages": [*earlier["messages"], *self.body["messages"]]}
        if body.get("system"):
            self.add("system", self._text_of(body["system"]))
        for each in body["messages"]:
            self._read_message(each["role"], _blocks(each["content"]))
        for tool in body.get("tools") or ():
            self.add_tool(tool.get("name") or tool["type"], tool, tool.get("input_schema"))
        choice = body.get("tool_choice") or {}
        self.set(**{name: body.get(name) for name in ("temperature", "top_p", "max_tokens")})
        self.set(stop=body.get("stop_sequences"))
        self.set(tool_choice=choice.get("name") or ("required" if choice.get("type") == "any" else choice.get("type")))
        if "disable_parallel_tool_use" in choice:
            self.set(parallel_tool_calls=not choice["disable_parallel_tool_use"])
        if form := (body.get("output_config") or {}).get("format") or body.get("output_format"):
            self.json_schema = form.get("schema") or {}
        self.thinks = (body.get("thinking") or {}).get("type") in ("enabled", "adaptive")

    def _read_message(self, role: str, blocks: list[Json]) -> None:
        for are_results, part in runs(blocks, lambda block: block["type"] == "tool_result"):
            for each in part if are_results else ():
                self.add_result(each["tool_use_id"], self._text_of(each.get("content")), bool(each.get("is_error")))
            if not are_results:
                self.add(role, self._text_of(part), _calls_in(part))

    def _text_of(self, content: Any) -> str:
        given = (each for each in _blocks(content) if each["type"] in ("text", "image", "document", "search_result"))
        return "".join(each["text"] if each["type"] == "text" else self.attach(each) for each in given)

    def faults(self) -> Iterator[Finding]:
        # https://platform.claude.com/docs/en/agents-and-tools/tool-use/handle-tool-calls, and define-tools beside it.
        yield from rules.unpaired(self)
        yield from rules.bad_plain_names((each["name"] for each in self.body.get("tools") or () if "name" in each), 128)
        # The service says: "messages: at least one message is required".
        yield from rules.no_conversation(self)
        # The service says: "all messages must have non-empty content except for the optional final assistant message".
        for number, each in enumerate(sent := self.body["messages"], 1):
            if not each["content"] and (number < len(sent) or each["role"] != "assistant"):
                index = next(n for n, m in enumerate(self.messages) if m.role == each["role"] and not m.text)
                yield rules.at_message(self, index, "is empty")
        # Other models are served in this protocol too, under rules that are not known.
        if "claude" in self.model:
            yield from self._claudes_faults()

    def _claudes_faults(self) -> Iterator[Finding]:
        body = self.body
        # The service says: "Tool names must be unique". See https://github.com/anthropics/claude-code/issues/10687.
        names = Counter(each["name"] for each in body.get("tools") or () if "name" in each)
        hint = "Give each tool a name of its own, or offer it once."
        yield from (Finding(f"it offers {n} tools named {name}", hint=hint) for name, n in names.items() if n > 1)
        # The service says: "A maximum of 4 blocks with cache_control may be provided".
        # See https://github.com/tghamm/Anthropic.SDK/issues/50.
        parts = (body.get("tools"), body.get("system"), *(each["content"] for each in body["messages"]))
        if (marked := sum(bool(block.get("cache_control")) for part in parts for block in _blocks(part))) > 4:
            hint = "Take the mark off earlier messages when a new one gets it."
            yield Finding(f"it marks {marked} blocks with cache_control, and 4 are allowed", hint=hint)
        yield from thinking_faults(self, body.get("thinking") or {})

    def remember(self, whole: Json) -> None:
        if self.body.get("thread"):
            said = [*self._thread["messages"], {"role": "assistant", "content": whole["content"]}]
            self.memory[whole["id"]] = {key: self._thread.get(key) for key in ("system", "tools")} | {"messages": said}

    def write(self, reply: Reply, serial: str, sent: int, received: int) -> Json:
        content: list[Json] = []
        if thought := self.thought(reply):
            content.append({"type": "thinking", "thinking": thought, "signature": SIGNATURE})
        if text := reply.refusal or reply.text:
            content.append({"type": "text", "text": text})
        for call in reply.tool_calls:
            given = call.args if self.streams else as_object(call.args)
            content.append({"type": "tool_use", "id": call.id, "name": call.name, "input": given})
        ending = "refusal" if reply.refusal else "tool_use" if reply.tool_calls else "end_turn"
        return {
            "id": f"msg_{serial}",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": content,
            "stop_reason": self.finishes[reply.finish] if reply.finish else ending,
            "stop_sequence": None,
            "usage": {"input_tokens": sent, "output_tokens": received},
        }

    def read(self, whole: Json) -> Reply:
        blocks, usage = whole["content"], usage_in(whole.get("usage"), "input_tokens", "output_tokens")
        cached = sum((whole.get("usage") or {}).get(f"cache_{how}_input_tokens") or 0 for how in ("read", "creation"))
        return Reply(
            "".join(each["text"] for each in blocks if each["type"] == "text"),
            tuple(_calls_in(blocks)),
            usage=usage and (usage[0] + cached, usage[1]),
            finish=self.finish_of(whole.get("stop_reason")),
            reasoning="".join(each["thinking"] for each in blocks if each["type"] == "thinking") or None,
        )

    def split(self, whole: Json) -> Iterator[Json]:
        ending = {key: whole[key] for key in _ENDING if key in whole}
        start = {"content": [], "usage": whole["usage"] | {"output_tokens": 0}, **dict.fromkeys(ending)}
        yield {"type": "message_start", "message": whole | start}
        for index, block in enumerate(whole["content"]):
            empty: Json = {key: "" for key in ("text", "thinking", "signature") if key in block}
            empty |= {"input": {}} if "input" in block else {"citations": []} if block.get("citations") else {}
            yield {"type": "content_block_start", "index": index, "content_block": block | empty}
            for delta in _deltas(block):
                event = {"type": "content_block_delta", "index": index, "delta": delta}
                yield TextEvent(event) if "text" in delta else event
            yield {"type": "content_block_stop", "index": index}
        yield {"type": "message_delta", "delta": ending, "usage": whole["usage"]}
        yield {"type": "message_stop"}

    def join(self, events: list[Json]) -> Json:
        whole: Json = {}
        blocks: dict[int, Json] = {}
        for event in events:
            if event["type"] == "message_start":
                whole = event["message"]
            elif event["type"] == "message_delta":
                whole |= event["delta"] | {"usage": add_up(whole["usage"], event.get("usage") or {}, ())}
            elif "index" in event:
                part = event.get("content_block") or without(event.get("delta", {}), "type")
                part = {"citations": [part["citation"]]} if "citation" in part else part
                add_up(blocks.setdefault(event["index"], {}), part, ("text", "thinking", "signature", "partial_json"))
        for block in blocks.values():
            if "partial_json" in block:
                block["input"] = parsed(block.pop("partial_json"))
        return whole | {"content": list(blocks.values())}

    def error(self, status: int, code: str | None, message: str) -> Json:
        kind = code or _ERRORS.get(status, "api_error" if status >= 500 else "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": message}}


def thinking_faults(call: Call, thinking: Json) -> Iterator[Finding]:
    """Claude's rules for thinking with a budget, in whichever protocol it is asked."""
    if thinking.get("type") != "enabled":
        return
    # The SDK's ThinkingConfigEnabledParam.budget_tokens. Thinking between tools may have a larger budget.
    budget, limit = thinking.get("budget_tokens") or 0, call.settings.get("max_tokens")
    if budget < 1024 or (limit and budget >= limit and not call.tools):
        rule = f"at least 1024, and less than max_tokens{f', which is {limit}' if limit else ''}"
        yield Finding("its budget for thinking is out of range", expected=rule, actual=str(budget))
    # The service says: "`temperature` may only be set to 1 when thinking is enabled".
    # See https://github.com/theopenco/llmgateway/pull/1726.
    if (temperature := call.settings.get("temperature", 1)) != 1:
        yield Finding("it turns thinking on, and sets a temperature", expected="1, or none", actual=str(temperature))
    # The service says: "Thinking may not be enabled when tool_choice forces tool use". See ChatAnthropic.bind_tools.
    if call.settings.get("tool_choice") not in (None, "auto", "none"):
        yield Finding("it turns thinking on, and requires a tool call", hint="Do only one of the two.")


def _blocks(content: Any) -> list[Json]:
    return content if isinstance(content, list) else [{"type": "text", "text": content}] if content else []


def _calls_in(blocks: list[Json]) -> Iterator[ToolCall]:
    return (ToolCall(each["name"], each["input"], each["id"]) for each in blocks if each["type"] == "tool_use")


def _deltas(block: Json) -> Iterator[Json]:
    yield from ({"type": "citations_delta", "citation": each} for each in block.get("citations") or ())
    for key in ("text", "thinking", "signature"):
        yield from ({"type": f"{key}_delta", key: piece} for piece in pieces(block.get(key) or ""))
    if "input" in block:
        yield from ({"type": "input_json_delta", "partial_json": each} for each in pieces(as_text(block["input"])))
