"""Ollama's own chat protocol."""

import json
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import ClassVar

from specrunner.harness.model.exchange import Reply, pieces
from specrunner.providers.base import Call, Json, TextEvent, add_up, as_object, usage_in, without
from specrunner.result import Finding
from specrunner.transcript import ToolCall


class Chat(Call):
    """POST /api/chat."""

    protocol = "ollama"
    provider = "Ollama"
    path = "/api/chat"
    conversation = ("messages", "tools", "format")
    finishes: ClassVar = {"length": "length"}
    stream_type = "application/x-ndjson"
    can_force_a_tool = False
    pairs_by_name = True

    @classmethod
    def fits(cls, body: Json) -> bool:
        return "messages" in body and "model" in body

    def read_request(self) -> None:
        body, options = self.body, self.body.get("options") or {}
        self.streams, self.thinks = body.get("stream", True), bool(body.get("think"))
        asked: list[str] = []
        for each in body["messages"]:
            if each["role"] == "tool":
                self.add_result(each.get("tool_name") or (asked.pop(0) if asked else ""), each.get("content") or "")
            else:
                self.add(each["role"], each.get("content") or "", _calls_in(each))
                asked = [call.name for call in self.messages[-1].tool_calls]
            for image in each.get("images") or ():
                self.attach({"data": image})
        for function in (each["function"] for each in body.get("tools") or ()):
            self.add_tool(function["name"], function, function.get("parameters"))
        self.set(**{name: options.get(name) for name in ("temperature", "top_p", "stop")})
        self.set(max_tokens=options.get("num_predict"))
        if form := body.get("format"):
            self.json_schema = form if isinstance(form, dict) else {}

    def faults(self) -> Iterator[Finding]:
        """Its documents name no rule: the messages go into the model's template as they are."""
        return iter(())

    def write(self, reply: Reply, serial: str, sent: int, received: int) -> Json:
        message: Json = {"role": "assistant", "content": reply.refusal or reply.text}
        message |= {"thinking": thought} if (thought := self.thought(reply)) else {}
        if calls := [
            {"id": c.id, "function": {"name": c.name, "arguments": as_object(c.args)}} for c in reply.tool_calls
        ]:
            message["tool_calls"] = calls
        return {
            "model": self.model,
            "created_at": datetime.now(UTC).isoformat(),
            "message": message,
            "done": True,
            "done_reason": reply.finish or "stop",
            "prompt_eval_count": sent,
            "eval_count": received,
        }

    def read(self, whole: Json) -> Reply:
        return Reply(
            whole["message"].get("content") or "",
            tuple(_calls_in(whole["message"])),
            usage=usage_in(whole, "prompt_eval_count", "eval_count"),
            finish=self.finish_of(whole.get("done_reason")),
            reasoning=whole["message"].get("thinking"),
        )

    def split(self, whole: Json) -> Iterator[Json]:
        head = {"model": whole.get("model"), "created_at": whole.get("created_at"), "done": False}
        message, empty = whole["message"], {"role": "assistant", "content": ""}
        yield from (head | {"message": empty | {"thinking": each}} for each in pieces(message.get("thinking") or ""))
        for piece in pieces(message.get("content") or ""):
            yield TextEvent(head, message=empty | {"content": piece})
        if rest := without(message, "role", "content", "thinking"):
            yield head | {"message": empty | rest}
        yield whole | {"message": empty}

    def join(self, events: list[Json]) -> Json:
        whole: Json = {}
        for event in events:
            add_up(whole, event, ("content", "thinking"))
        return whole

    def error(self, status: int, code: str | None, message: str) -> Json:
        return {"error": message}

    def pack(self, events: Iterable[Json], is_complete: bool) -> bytes:
        return "".join(f"{json.dumps(each)}\n" for each in events).encode()

    def unpack(self, stream: bytes) -> list[Json]:
        return [json.loads(line) for line in stream.splitlines() if line.strip()]


def _calls_in(message: Json) -> Iterator[ToolCall]:
    for call in message.get("tool_calls") or ():
        yield ToolCall(call["function"]["name"], call["function"].get("arguments") or {}, call.get("id") or "")
