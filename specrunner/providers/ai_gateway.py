"""Vercel's AI Gateway, which the AI SDK asks when a model is given by its name alone."""

from collections.abc import Iterator
from typing import Any, ClassVar
from urllib.parse import quote

from specrunner.harness.model.exchange import Reply, pieces
from specrunner.harness.traffic import Outgoing
from specrunner.providers import rules
from specrunner.providers.base import Call, Json, TextEvent, as_text, parsed
from specrunner.result import Finding
from specrunner.transcript import ToolCall

_PROSE = ("text", "reasoning")


def with_model_in_address(request: Outgoing) -> Outgoing:
    """Its client names the model, and whether to stream, in headers. A protocol is read from the address."""
    if not (model := request.header("ai-language-model-id")):
        return request
    streams = request.header("ai-language-model-streaming") == "true"
    return request._replace(url=f"{request.url}/{quote(model, safe='')}{'/stream' * streams}")


class LanguageModel(Call):
    """POST /language-model. The body and the reply are those of the SDK's own interface to a model."""

    protocol = "ai_gateway"
    provider = "The AI Gateway"
    path = r"/language-model/(?P<model>[^/]+)(?P<stream>/stream)?"
    conversation = ("prompt", "tools", "responseFormat", "headers")
    finishes: ClassVar = {"length": "length", "content_filter": "content-filter"}

    def read_request(self) -> None:
        body = self.body
        for each in body["prompt"]:
            parts = (
                each["content"] if isinstance(each["content"], list) else [{"type": "text", "text": each["content"]}]
            )
            if each["role"] != "tool":
                self.add(each["role"], _said(parts, "text"), _calls_in(parts))
            for part in parts:
                if part["type"] == "file":
                    self.attach(part)
                elif part["type"] == "tool-result" and each["role"] == "tool":
                    output = part["output"]
                    text = as_text(output.get("value", output.get("reason", "")))
                    self.add_result(part["toolCallId"], text, output["type"].startswith("error"))
        for tool in body.get("tools") or ():
            self.add_tool(tool["name"], tool, tool.get("inputSchema"))
        choice = body.get("toolChoice") or {}
        self.set(temperature=body.get("temperature"), top_p=body.get("topP"), stop=body.get("stopSequences"))
        self.set(max_tokens=body.get("maxOutputTokens"), tool_choice=choice.get("toolName") or choice.get("type"))
        if (form := body.get("responseFormat") or {}).get("type") == "json":
            self.json_schema = form.get("schema") or {}

    def faults(self) -> Iterator[Finding]:
        """Only what every provider behind it refuses."""
        return rules.unpaired(self)

    def write(self, reply: Reply, serial: str, sent: int, received: int) -> Json:
        prose = {"reasoning": self.thought(reply), "text": reply.refusal or reply.text}
        calls = [
            {"type": "tool-call", "toolCallId": call.id, "toolName": call.name, "input": as_text(call.args)}
            for call in reply.tool_calls
        ]
        finish = self.finishes[reply.finish] if reply.finish else "tool-calls" if calls else "stop"
        return {
            "content": [*({"type": kind, "text": text} for kind, text in prose.items() if text), *calls],
            "finishReason": {"unified": finish, "raw": finish},
            "usage": {"inputTokens": {"total": sent}, "outputTokens": {"total": received}},
        }

    def read(self, whole: Json) -> Reply:
        parts, usage, finish = whole["content"], whole.get("usage"), whole.get("finishReason")
        return Reply(
            _said(parts, "text"),
            tuple(_calls_in(parts)),
            usage=(_count(usage.get("inputTokens")), _count(usage.get("outputTokens"))) if usage else None,
            finish=self.finish_of(finish.get("unified") if isinstance(finish, dict) else finish),
            reasoning=_said(parts, "reasoning") or None,
        )

    def split(self, whole: Json) -> Iterator[Json]:
        yield {"type": "stream-start", "warnings": []}
        for index, part in enumerate(whole["content"]):
            if (kind := part["type"]) not in _PROSE:
                yield part
                continue
            event = TextEvent if kind == "text" else dict
            yield {"type": f"{kind}-start", "id": str(index)}
            yield from (event(type=f"{kind}-delta", id=str(index), delta=piece) for piece in pieces(part["text"]))
            yield {"type": f"{kind}-end", "id": str(index)}
        yield {"type": "finish", "finishReason": whole["finishReason"], "usage": whole["usage"]}

    def join(self, events: list[Json]) -> Json:
        parts: list[Json] = []
        for event in events:
            kind, _, step = event["type"].rpartition("-")
            if kind in _PROSE and step == "start":
                parts.append({"type": kind, "text": ""})
            elif kind in _PROSE and step == "delta":
                next(each for each in reversed(parts) if each["type"] == kind)["text"] += event["delta"]
            elif event["type"] in ("tool-call", "tool-result", "source", "file"):
                parts.append(event)
        last = next(each for each in events if each["type"] == "finish")
        return {"content": parts, "finishReason": last["finishReason"], "usage": last["usage"]}

    def error(self, status: int, code: str | None, message: str) -> Json:
        kind = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_exceeded"}
        return {"error": {"message": message, "type": kind.get(status, "internal_server_error"), "code": code}}

    def error_event(self, status: int, code: str | None, message: str) -> Json:
        return {"type": "error", **self.error(status, code, message)}


def _said(parts: list[Json], kind: str) -> str:
    return "".join(part["text"] for part in parts if part["type"] == kind)


def _calls_in(parts: list[Json]) -> Iterator[ToolCall]:
    for part in parts:
        if part["type"] == "tool-call" and not part.get("providerExecuted"):
            yield ToolCall(part["toolName"], parsed(part["input"]), part["toolCallId"])


def _count(tokens: Any) -> int:
    return int((tokens.get("total") if isinstance(tokens, dict) else tokens) or 0)
