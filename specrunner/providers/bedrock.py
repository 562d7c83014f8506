"""Amazon Bedrock: Converse, and Anthropic's Messages inside InvokeModel."""

import base64
import json
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from specrunner.harness.model.exchange import Reply, pieces
from specrunner.providers import rules
from specrunner.providers.anthropic import SIGNATURE, Messages, thinking_faults
from specrunner.providers.base import Call, Json, TextEvent, add_up, as_object, as_text, parsed, runs, usage_in, without
from specrunner.result import Finding
from specrunner.transcript import ToolCall

_ERRORS = {
    400: "ValidationException",
    401: "AccessDeniedException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    408: "ModelTimeoutException",
    424: "ModelErrorException",
    429: "ThrottlingException",
    503: "ServiceUnavailableException",
}
_STRING = 7


class _Bedrock(Call):
    """Bedrock's errors, and its binary frames. An event is a mapping with one key, its type."""

    provider = "Bedrock"
    stream_type = "application/vnd.amazon.eventstream"

    def error(self, status: int, code: str | None, message: str) -> Json:
        return {"__type": code or _ERRORS.get(status, "InternalServerException"), "message": message}

    def error_in(self, data: Json) -> tuple[str | None, str] | None:
        message = data.get("message") or data.get("Message")
        return (data.get("__type"), message) if isinstance(message, str) else None

    def headers(self, data: Json) -> list[tuple[str, str]]:
        return [("x-amzn-errortype", data["__type"])] if "__type" in data else []

    def pack(self, events: Iterable[Json], is_complete: bool) -> bytes:
        """By https://smithy.io/2.0/aws/amazon-eventstream.html."""
        frames = []
        for event in events:
            if error := event.get("__type"):
                named = {":message-type": "exception", ":exception-type": error[0].lower() + error[1:]}
                data = {"message": event["message"]}
            else:
                [(kind, data)] = event.items()
                named = {":message-type": "event", ":event-type": kind}
            head = b"".join(
                bytes([len(name)]) + name.encode() + struct.pack(">BH", _STRING, len(value)) + value.encode()
                for name, value in (named | {":content-type": "application/json"}).items()
            )
            body = json.dumps(data).encode()
            frames.append(_checked(_checked(struct.pack(">II", len(head) + len(body) + 16, len(head))) + head + body))
        return b"".join(frames)

    def unpack(self, stream: bytes) -> list[Json]:
        events, at = [], 0
        while at < len(stream):
            size, head = struct.unpack_from(">II", stream, at)
            names, data = stream[at + 12 : at + 12 + head], json.loads(stream[at + 12 + head : at + size - 4])
            kind = re.search(rb"(?s):event-type\x07..(\w+)", names)
            events.append({kind[1].decode(): without(data, "p")} if kind else data)
            at += size
        return events


def _checked(data: bytes) -> bytes:
    return data + struct.pack(">I", zlib.crc32(data))


class InvokeClaude(_Bedrock, Messages):
    """POST /model/NAME/invoke, for a Claude model."""

    protocol = "bedrock_anthropic"
    path = r"/model/(?P<model>.+)/invoke(?P<stream>-with-response-stream)?"

    @classmethod
    def fits(cls, body: Json) -> bool:
        return "anthropic_version" in body and super().fits(body)

    def headers(self, data: Json) -> list[tuple[str, str]]:
        counts = {way: data["usage"][f"{way}_tokens"] for way in ("input", "output") if "usage" in data}
        return super().headers(data) + [(f"x-amzn-bedrock-{way}-token-count", str(n)) for way, n in counts.items()]

    def split(self, whole: Json) -> Iterator[Json]:
        counts = {f"{way}TokenCount": whole["usage"][f"{way}_tokens"] for way in ("input", "output")}
        for event in super().split(whole):
            event |= {"amazon-bedrock-invocationMetrics": counts} if event["type"] == "message_stop" else {}
            yield type(event)(chunk={"bytes": base64.b64encode(json.dumps(event).encode()).decode()})

    def join(self, events: list[Json]) -> Json:
        return super().join([json.loads(base64.b64decode(each["chunk"]["bytes"])) for each in events])


class Converse(_Bedrock):
    """POST /model/NAME/converse."""

    protocol = "bedrock_converse"
    path = r"/model/(?P<model>.+)/converse(?P<stream>-stream)?"
    conversation = ("messages", "system", "toolConfig")
    finishes: ClassVar = {"length": "max_tokens", "content_filter": "content_filtered"}

    @classmethod
    def fits(cls, body: Json) -> bool:
        return True

    def read_request(self) -> None:
        body, config, tools = self.body, self.body.get("inferenceConfig") or {}, self.body.get("toolConfig") or {}
        if body.get("system"):
            self.add("system", self._text_of(body["system"]))
        for each in body.get("messages") or ():
            self._read_message(each["role"], [block for block in each["content"] if "cachePoint" not in block])
        for spec in (each["toolSpec"] for each in tools.get("tools") or () if "toolSpec" in each):
            self.add_tool(spec["name"], spec, spec["inputSchema"].get("json"))
        choice = tools.get("toolChoice") or {}
        self.set(tool_choice=choice["tool"]["name"] if "tool" in choice else "required" if "any" in choice else None)
        self.set(temperature=config.get("temperature"), top_p=config.get("topP"))
        self.set(max_tokens=config.get("maxTokens"), stop=config.get("stopSequences") or None)
        if form := (body.get("outputConfig") or {}).get("textFormat"):
            self.json_schema = json.loads(form["structure"]["jsonSchema"]["schema"])
        more = body.get("additionalModelRequestFields") or {}
        given = map(more.get, ("thinking", "reasoning_config", "reasoningConfig"))
        self._thinking = next((each for each in given if isinstance(each, dict)), {})
        self.thinks = self._thinking.get("type") in ("enabled", "adaptive")

    def _read_message(self, role: str, blocks: list[Json]) -> None:
        for are_results, part in runs(blocks, lambda block: "toolResult" in block):
            for each in (block["toolResult"] for block in part if are_results):
                self.add_result(each["toolUseId"], self._text_of(each["content"]), each.get("status") == "error")
            if not are_results:
                self.add(role, self._text_of(part), _calls_in(part))

    def _text_of(self, blocks: list[Json]) -> str:
        return "".join(map(self._text_in, blocks))

    def _text_in(self, block: Json) -> str:
        if block.keys() & {"image", "document", "video", "audio"}:
            return self.attach(block)
        guarded: Any = block.get("guardContent", {}).get("text", {})
        return as_text(block["json"]) if "json" in block else str(block.get("text") or guarded.get("text", ""))

    def faults(self) -> Iterator[Finding]:
        # The service says "Expected toolResult blocks at ..." and "The number of toolResult blocks ... exceeds the
        # number of toolUse blocks of previous turn". See https://github.com/pydantic/pydantic-ai/issues/2327.
        yield from rules.unpaired(self)
        # ToolName, in botocore's description of the service.
        yield from rules.bad_plain_names((tool.name for tool in self.tools), 64)
        # The service says: "A conversation must start with a user message". A stored prompt brings its own.
        if ":prompt/" not in self.model:
            yield from rules.no_conversation(self)
        # Not every model is known to insist. For Nova, see https://github.com/strands-agents/harness-sdk/issues/2085.
        if "amazon.nova" in self.model:
            rule = "starts the conversation, and is not from the user"
            yield from rules.bad_start(self, lambda first: first.role == "user", rule)
        if "anthropic.claude" in self.model:
            yield from thinking_faults(self, self._thinking)
        # The service says: "The toolConfig field must be defined when using toolUse and toolResult content blocks".
        if self.result_ids and "toolConfig" not in self.body:
            yield rules.at_message(self, min(self.result_ids), "is a tool result, and the request offers no tools")

    def write(self, reply: Reply, serial: str, sent: int, received: int) -> Json:
        content: list[Json] = []
        if thought := self.thought(reply):
            content.append({"reasoningContent": {"reasoningText": {"text": thought, "signature": SIGNATURE}}})
        if text := reply.refusal or reply.text:
            content.append({"text": text})
        for call in reply.tool_calls:
            given = call.args if self.streams else as_object(call.args)
            content.append({"toolUse": {"toolUseId": call.id, "name": call.name, "input": given}})
        ending = "tool_use" if reply.tool_calls else "end_turn"
        return {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": self.finishes[reply.finish] if reply.finish else ending,
            "usage": {"inputTokens": sent, "outputTokens": received, "totalTokens": sent + received},
            "metrics": {"latencyMs": round(reply.delay * 1000)},
        }

    def read(self, whole: Json) -> Reply:
        blocks, ending = whole["output"]["message"]["content"], whole.get("stopReason")
        cited = (each.get("citationsContent", {}).get("content") or [each] for each in blocks)
        thoughts = (each.get("reasoningContent", {}).get("reasoningText", {}).get("text", "") for each in blocks)
        return Reply(
            "".join(each.get("text", "") for part in cited for each in part),
            tuple(_calls_in(blocks)),
            usage=usage_in(whole.get("usage"), "inputTokens", "outputTokens"),
            finish="content_filter" if ending == "guardrail_intervened" else self.finish_of(ending),
            reasoning="".join(thoughts) or None,
        )

    def split(self, whole: Json) -> Iterator[Json]:
        yield {"messageStart": {"role": "assistant"}}
        for index, block in enumerate(whole["output"]["message"]["content"]):
            at = {"contentBlockIndex": index}
            if "toolUse" in block:
                yield {"contentBlockStart": at | {"start": {"toolUse": without(block["toolUse"], "input")}}}
            for delta in _deltas(block):
                event = {"contentBlockDelta": at | {"delta": delta}}
                yield TextEvent(event) if "text" in delta else event
            yield {"contentBlockStop": at}
        ending = {key: whole[key] for key in ("stopReason", "additionalModelResponseFields") if key in whole}
        yield {"messageStop": ending}
        yield {"metadata": without(whole, "output", *ending)}

    def join(self, events: list[Json]) -> Json:
        whole: Json = {}
        blocks: dict[int, Json] = {}
        for kind, data in (pair for event in events for pair in event.items()):
            if kind in ("messageStop", "metadata"):
                whole |= data
            elif part := data.get("start") or data.get("delta"):
                part = {"citations": [part["citation"]]} if "citation" in part else part
                add_up(blocks.setdefault(data["contentBlockIndex"], {}), part, ("text", "signature", "input"))
        return whole | {"output": {"message": {"role": "assistant", "content": list(map(_finished, blocks.values()))}}}


def _calls_in(blocks: list[Json]) -> Iterator[ToolCall]:
    uses = (each["toolUse"] for each in blocks if "toolUse" in each)
    return (ToolCall(use["name"], use["input"], use["toolUseId"]) for use in uses)


def _deltas(block: Json) -> Iterator[Json]:
    cited, reasoning = block.get("citationsContent", {}), block.get("reasoningContent", {})
    yield from ({"citation": each} for each in cited.get("citations", ()))
    yield from ({"text": piece} for each in cited.get("content") or [block] for piece in pieces(each.get("text", "")))
    for key, text in reasoning.get("reasoningText", reasoning).items():
        yield from ({"reasoningContent": {key: piece}} for piece in pieces(text))
    if "toolUse" in block:
        yield from ({"toolUse": {"input": piece}} for piece in pieces(as_text(block["toolUse"]["input"])))


def _finished(block: Json) -> Json:
    """The pieces of a block have another form than the block itself."""
    if "toolUse" in block:
        return {"toolUse": block["toolUse"] | {"input": parsed(block["toolUse"].get("input"))}}
    if "citations" in block:
        return {"citationsContent": {"content": [{"text": block.get("text", "")}], "citations": block["citations"]}}
    if "text" in block.get("reasoningContent", ()):
        return {"reasoningContent": {"reasoningText": block["reasoningContent"]}}
    return block
