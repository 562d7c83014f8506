"""Google's Gemini, in the Gemini API and on Vertex AI."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, ClassVar

from specrunner.harness.model.exchange import Reply, pieces
from specrunner.providers import rules
from specrunner.providers.base import Call, Json, TextEvent, add_up, as_object, as_text, without
from specrunner.result import Finding
from specrunner.transcript import ToolCall

_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}
_FILTERED = ("RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII")


class GenerateContent(Call):
    """POST /models/NAME:generateContent."""

    protocol = "gemini"
    provider = "Gemini"
    path = r"/(?P<model>[^/:]+):(?:generateContent|(?P<stream>streamGenerateContent))"
    conversation = ("contents", "systemInstruction", "tools")
    finishes: ClassVar = {"length": "MAX_TOKENS", "content_filter": "SAFETY"}
    rewrites_results = pairs_by_name = True

    def read_request(self) -> None:
        body, config = self.body, self.body.get("generationConfig") or {}
        if body.get("systemInstruction"):
            self.add("system", self._text_of(body["systemInstruction"].get("parts") or []))
        for each in body["contents"]:
            parts = each.get("parts") or []
            for result in (part["functionResponse"] for part in parts if "functionResponse" in part):
                given = result.get("response") or {}
                self.add_result(result["name"], as_text(given["output"] if given.keys() == {"output"} else given))
            if (rest := [part for part in parts if "functionResponse" not in part]) or not parts:
                self.add("assistant" if each.get("role") == "model" else "user", self._text_of(rest), _calls_in(rest))
        self._functions = [each for tool in body.get("tools") or () for each in tool.get("functionDeclarations") or ()]
        for each in self._functions:
            schema = each.get("parametersJsonSchema") or each.get("parameters_json_schema")
            self.add_tool(each["name"], each, schema or as_json_schema(each.get("parameters")))
        for name in (key for tool in body.get("tools") or () for key in tool if key != "functionDeclarations"):
            self.add_tool(name, {}, None)
        calling = (body.get("toolConfig") or {}).get("functionCallingConfig") or {}
        mode, names = calling.get("mode", "").lower(), calling.get("allowedFunctionNames") or []
        self.set(tool_choice=(names[0] if len(names) == 1 else "required") if mode == "any" else mode or None)
        self.set(temperature=config.get("temperature"), top_p=config.get("topP"))
        self.set(max_tokens=config.get("maxOutputTokens"), stop=config.get("stopSequences"))
        if config.get("responseMimeType") == "application/json":
            self.json_schema = config.get("responseJsonSchema") or as_json_schema(config.get("responseSchema")) or {}
        self.thinks = any(map((config.get("thinkingConfig") or {}).get, ("includeThoughts", "include_thoughts")))

    def _text_of(self, parts: list[Json]) -> str:
        given = (each for each in parts if each.keys() & {"text", "inlineData", "fileData"} and not each.get("thought"))
        return "".join(each["text"] if "text" in each else self.attach(each) for each in given)

    def faults(self) -> Iterator[Finding]:
        # The service says that a "function response turn comes immediately after a function call turn", and that the
        # numbers of their parts must be equal. See https://github.com/google-gemini/gemini-cli/issues/3814.
        asked_at, waiting = 0, Counter[str]()
        for index, message in enumerate(self.messages):
            if (name := self.result_ids.get(index)) is None:
                asked_at, waiting = index, Counter(call.name for call in message.tool_calls)
            elif not waiting.total():
                yield rules.stray_result(self, index)
            else:
                waiting[name if waiting[name] else next(waiting.elements())] -= 1
                if index + 1 not in self.result_ids:
                    left = (call for call in self.messages[asked_at].tool_calls if waiting[call.name])
                    yield from (rules.missing_result(self, asked_at, call) for call in left)
        # It also says that a "function call turn comes immediately after a user turn or after a function response
        # turn". See https://github.com/diegosouzapw/OmniRoute/pull/13573.
        rule = "calls a tool, and no message from the user comes before it"
        yield from rules.bad_start(self, lambda first: not first.tool_calls, rule)
        # The SDK's FunctionDeclaration.name. It refuses a request with no contents itself.
        rule = "a letter or an underscore, then up to 127 letters from A to Z, digits, or any of _ . : -"
        yield from rules.bad_names((each["name"] for each in self._functions), r"(?a)[a-zA-Z_][\w.:-]{0,127}", rule)
        yield from rules.no_conversation(self)

    def write(self, reply: Reply, serial: str, sent: int, received: int) -> Json:
        parts: list[Json] = [{"text": thought, "thought": True}] if (thought := self.thought(reply)) else []
        parts += [{"text": reply.refusal or reply.text}] if reply.text or not reply.tool_calls else []
        parts += [{"functionCall": {"id": c.id, "name": c.name, "args": as_object(c.args)}} for c in reply.tool_calls]
        ending = self.finishes[reply.finish] if reply.finish else "STOP"
        counts = {"promptTokenCount": sent, "candidatesTokenCount": received, "totalTokenCount": sent + received}
        return {
            "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": ending, "index": 0}],
            "usageMetadata": counts,
            "modelVersion": self.model,
            "responseId": serial,
        }

    def read(self, whole: Json) -> Reply:
        """A prompt that was blocked gets no candidate."""
        is_blocked = "blockReason" in whole.get("promptFeedback", ())
        candidate: Json = {"finishReason": "SAFETY"} if is_blocked else whole["candidates"][0]
        counts = whole.get("usageMetadata")
        parts, ending = (candidate.get("content") or {}).get("parts") or [], candidate.get("finishReason")
        received = counts and counts.get("candidatesTokenCount", 0) + counts.get("thoughtsTokenCount", 0)
        return Reply(
            "".join(each.get("text", "") for each in parts if not each.get("thought")),
            tuple(_calls_in(parts)),
            usage=(counts.get("promptTokenCount", 0), received or 0) if counts else None,
            finish="content_filter" if ending in _FILTERED else self.finish_of(ending),
            reasoning="".join(each.get("text", "") for each in parts if each.get("thought")) or None,
        )

    def split(self, whole: Json) -> Iterator[Json]:
        head, candidate = without(whole, "candidates", "usageMetadata"), (whole.get("candidates") or [{}])[0]

        def holding(parts: list[Json], rest: Json) -> Json:
            return {"candidates": [rest | {"content": {"role": "model", "parts": parts}}]}

        last: list[Json] = []
        for part in (candidate.get("content") or {}).get("parts") or ():
            if "functionCall" in part or last:
                last.append(part)
                continue
            plain = without(part, "thoughtSignature")
            *first, final = [plain | {"text": each} for each in pieces(part.get("text", ""))] or [plain]
            for piece in (*first, part | final):
                event = head | holding([piece], {"index": 0})
                yield event if part.get("thought") else TextEvent(event)
        yield whole | (holding(last or [{"text": ""}], candidate) if candidate else {})

    def join(self, events: list[Json]) -> Json:
        whole: Json = {}
        candidate: Json = {}
        parts: list[Json] = []
        for event in events:
            whole |= event
            own = (event.get("candidates") or [{}])[0]
            candidate |= own
            for part in (own.get("content") or {}).get("parts") or ():
                if "text" in part and parts and "text" in parts[-1] and parts[-1].get("thought") == part.get("thought"):
                    add_up(parts[-1], part, ("text",))
                elif part != {"text": ""}:
                    parts.append(part)
        return whole | (
            {"candidates": [candidate | {"content": {"role": "model", "parts": parts}}]} if candidate else {}
        )

    def error(self, status: int, code: str | None, message: str) -> Json:
        return {"error": {"code": status, "message": message, "status": code or _STATUSES.get(status, "INTERNAL")}}

    def pack(self, events: Any, is_complete: bool) -> bytes:
        """An error in a stream comes as bare JSON."""
        lines = (("" if "error" in each else "data: ") + json.dumps(each) for each in events)
        return "".join(f"{line}\r\n\r\n" for line in lines).encode()

    def unpack(self, stream: bytes) -> list[Json]:
        _, found, error = (b"\n" + stream).partition(b"\n{")
        return [json.loads(b"{" + error)] if found else super().unpack(stream)


def _calls_in(parts: list[Json]) -> Iterator[ToolCall]:
    calls = (each["functionCall"] for each in parts if "functionCall" in each)
    return (ToolCall(call["name"], call.get("args") or {}, call.get("id") or "") for call in calls)


def as_json_schema(schema: Any) -> Any:
    """Gemini has a form of its own, with types in capitals."""
    if isinstance(schema, list):
        return [as_json_schema(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    made = {key: as_json_schema(schema[key]) for key in ("items", "required", "enum", "description") if key in schema}
    if options := schema.get("any_of") or schema.get("anyOf"):
        made["anyOf"] = as_json_schema(options)
    if schema.get("properties"):
        made["properties"] = {name: as_json_schema(each) for name, each in schema["properties"].items()}
    if "type" in schema and "enum" not in schema:
        made["type"] = [schema["type"].lower(), "null"] if schema.get("nullable") else schema["type"].lower()
    return made
