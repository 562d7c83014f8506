"""OpenAI's Responses, in which the server may hold the start of the conversation."""

import time
from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from specrunner.harness.model.exchange import Reply, pieces
from specrunner.providers import rules
from specrunner.providers.base import Json, TextEvent, as_text, parsed, usage_in
from specrunner.providers.openai_chat import OpenAI
from specrunner.result import Finding
from specrunner.transcript import ToolCall

_CALLS = ("function_call", "custom_tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")
# What a reply repeats of its request.
_REPEATED: Json = {
    "parallel_tool_calls": True,
    "tool_choice": "auto",
    "tools": [],
    "text": {"format": {"type": "text"}},
    **dict.fromkeys(("instructions", "previous_response_id", "reasoning", "temperature", "top_p")),
}


class Responses(OpenAI):
    """POST /responses."""

    protocol = "openai_responses"
    path = "/responses"
    conversation = ("input", "instructions", "previous_response_id", "conversation", "tools")
    echoed = ("tools", "instructions")
    finishes: ClassVar = {"length": "max_output_tokens", "content_filter": "content_filter"}

    @classmethod
    def fits(cls, body: Json) -> bool:
        return "model" in body and ("input" in body or "prompt" in body)

    def read_request(self) -> None:
        body, given = self.body, self.body.get("input") or []
        given = [{"role": "user", "content": given}] if isinstance(given, str) else given
        self._thread = each.get("id") if isinstance(each := body.get("conversation"), dict) else each
        earlier = body.get("previous_response_id") or self._thread
        references = [item["id"] for item in given if _is_reference(item)]
        self._is_all_known = all(each in self.memory for each in filter(None, (earlier, *references)))
        own = [self.memory.get(item["id"], {}) if _is_reference(item) else item for item in given]
        self._items: list[Json] = [*self.memory.get(earlier or "", ()), *own]
        if body.get("instructions"):
            self.add("system", body["instructions"])
        for item in self._items:
            self._read_item(item)
        self.read_common(body.get("tools") or [], (body.get("text") or {}).get("format") or {})
        self.thinks = bool(body.get("reasoning")) and body["reasoning"].get("effort") != "none"

    def _read_item(self, item: Json) -> None:
        if item.get("type") in _RESULTS:
            self.add_result(item["call_id"], self.text_of(item.get("output")))
        elif item.get("type") in _CALLS:
            if not (self.messages and self.messages[-1].role == "assistant"):
                self.add("assistant", "")
            self.messages[-1] = replace(last := self.messages[-1], tool_calls=(*last.tool_calls, _as_call(item)))
        elif "role" in item:
            self.add(item["role"], self.text_of(item.get("content")))

    def faults(self) -> Iterator[Finding]:
        # The service says "No tool call found for function call output" and "No tool output found for function call".
        # See https://github.com/openai/openai-agents-python/issues/673. Other items may stand between the two.
        asked = {call.id: (index, call) for index, each in enumerate(self.messages) for call in each.tool_calls}
        if self._is_all_known:
            yield from (rules.stray_result(self, n) for n, call_id in self.result_ids.items() if call_id not in asked)
        answered = set(self.result_ids.values())
        yield from (rules.missing_result(self, *each) for call_id, each in asked.items() if call_id not in answered)
        if not self.messages and self._is_all_known and "prompt" not in self.body:
            yield from rules.no_conversation(self)
        if self.is_openai_itself:
            yield from self.common_faults()

    def write(self, reply: Reply, serial: str, sent: int, received: int) -> Json:
        status = "incomplete" if reply.finish else "completed"
        output: list[Json] = []
        if thought := self.thought(reply):
            is_shown = reply.reasoning or self.body["reasoning"].get("summary")
            summary = [{"type": "summary_text", "text": thought}] if is_shown else []
            output.append({"type": "reasoning", "id": f"rs_{serial}", "summary": summary})
        if reply.text or not reply.tool_calls:
            text = {"type": "output_text", "text": reply.text, "annotations": []}
            said = {
                "role": "assistant",
                "content": [{"type": "refusal", "refusal": reply.refusal} if reply.refusal else text],
            }
            output.append({"type": "message", "id": f"msg_{serial}", "status": status, **said})
        for index, call in enumerate(reply.tool_calls):
            asked = {"call_id": call.id, "name": call.name, "arguments": as_text(call.args)}
            output.append({"type": "function_call", "id": f"fc_{serial}{index}", "status": status, **asked})
        return {
            "id": f"resp_{serial}",
            "object": "response",
            "created_at": int(time.time()),
            "model": self.model,
            "status": status,
            "incomplete_details": {"reason": self.finishes[reply.finish]} if reply.finish else None,
            "output": output,
            "usage": {
                "input_tokens": sent,
                "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
                "output_tokens": received,
                "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": sent + received,
            },
        } | {key: self.body.get(key, default) for key, default in _REPEATED.items()}

    def read(self, whole: Json) -> Reply:
        parts = [part for item in whole["output"] for key in ("content", "summary") for part in item.get(key) or ()]

        def text(kind: str, key: str = "text") -> str:
            return "".join(part[key] for part in parts if part.get("type") == kind)

        return Reply(
            text("output_text"),
            tuple(_as_call(item) for item in whole["output"] if item["type"] in _CALLS),
            usage=usage_in(whole.get("usage"), "input_tokens", "output_tokens"),
            finish=self.finish_of((whole.get("incomplete_details") or {}).get("reason")),
            refusal=text("refusal", "refusal") or None,
            reasoning=text("summary_text") or None,
        )

    def remember(self, whole: Json) -> None:
        self.memory.update({item["id"]: item for item in whole["output"] if "id" in item})
        for key in filter(None, (whole.get("id"), self._thread)):
            self.memory[key] = [*self._items, *whole["output"]]

    def split(self, whole: Json) -> Iterator[Json]:
        start: Json = whole | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
        events: list[Json] = [{"type": f"response.{kind}", "response": start} for kind in ("created", "in_progress")]
        for index, item in enumerate(whole["output"]):
            empty = {key: type(item[key])() for key in item.keys() & {"content", "summary", "arguments", "input"}}
            events.append({"type": "response.output_item.added", "output_index": index, "item": item | empty})
            events += _events_in(item, {"item_id": item.get("id"), "output_index": index})
            events.append({"type": "response.output_item.done", "output_index": index, "item": item})
        events.append({"type": f"response.{whole.get('status', 'completed')}", "response": whole})
        for number, event in enumerate(events):
            event["sequence_number"] = number
        return iter(events)

    def join(self, events: list[Json]) -> Json:
        whole: Json = next(each["response"] for each in reversed(events) if "response" in each)
        done = [each["item"] for each in events if each["type"] == "response.output_item.done"]
        return whole | {"output": whole.get("output") or done}

    def error_event(self, status: int, code: str | None, message: str) -> Json:
        error = self.error(status, code, message)["error"]
        return {"type": "error", "sequence_number": 0, "code": error["code"], "message": message, "error": error}

    def error_in(self, data: Json) -> tuple[str | None, str] | None:
        is_event = data.get("type") == "error" and "error" not in data
        return super().error_in({"error": data} if is_event else data.get("response") or data)


def _is_reference(item: Json) -> bool:
    return item.get("type") == "item_reference" or item.keys() == {"id"}


def _as_call(item: Json) -> ToolCall:
    return ToolCall(item["name"], parsed(item.get("arguments", item.get("input"))), item["call_id"])


def _events_in(item: Json, at: Json) -> Iterator[Json]:
    if item["type"] == "function_call":
        yield from _growing("function_call_arguments", "arguments", item["arguments"], at)
    elif item["type"] == "custom_tool_call":
        yield from _growing("custom_tool_call_input", "input", item["input"], at)
    for field, name in (("summary", "reasoning_summary_part"), ("content", "content_part")):
        for index, part in enumerate(item.get(field) or ()):
            here, key = at | {f"{field}_index": index}, "refusal" if "refusal" in part else "text"
            kind = "reasoning_summary_text" if field == "summary" else part["type"]
            empty = {key: "", "annotations": []} if kind == "output_text" else {key: ""}
            yield {"type": f"response.{name}.added", **here, "part": part | empty}
            *deltas, done = _growing(kind, key, part[key], here | ({"logprobs": []} if kind == "output_text" else {}))
            yield from map(TextEvent, deltas) if kind == "output_text" else deltas
            for number, annotation in enumerate(part.get("annotations") or ()):
                added = {"annotation_index": number, "annotation": annotation}
                yield {"type": "response.output_text.annotation.added", **here, **added}
            yield from (done, {"type": f"response.{name}.done", **here, "part": part})


def _growing(kind: str, key: str, text: str, at: Json) -> Iterator[Json]:
    yield from ({"type": f"response.{kind}.delta", **at, "delta": piece} for piece in pieces(text))
    yield {"type": f"response.{kind}.done", **at, key: text}
