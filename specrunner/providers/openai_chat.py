"""OpenAI's Chat Completions, which Azure and many other services also speak."""

import re
import time
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from specrunner.harness.model.exchange import Reply, pieces
from specrunner.providers import rules
from specrunner.providers.base import Call, Json, TextEvent, add_up, as_text, parsed, usage_in, without
from specrunner.result import Finding
from specrunner.transcript import ToolCall

_TEXTS = ("reasoning_content", "reasoning", "content", "refusal")


class OpenAI(Call):
    """What OpenAI's two protocols share."""

    provider = "OpenAI"

    @property
    def is_openai_itself(self) -> bool:
        """A compatible service has rules of its own, which are not known."""
        is_its_address = re.match(r"\w+://[^/]*(openai\.com|\.azure\.com)|.*/openai/deployments/", self.url)
        return bool(is_its_address or re.match(r"(ft:)?(gpt-(?!oss)|o\d|chatgpt)", self.model))

    def text_of(self, content: Any) -> str:
        if not isinstance(content, list):
            return content or ""
        return "".join(map(self._text_in, content))

    def _text_in(self, part: Any) -> str:
        if not isinstance(part, dict):
            return str(part)
        if part.get("type") in ("thinking", "reasoning"):
            return ""
        return str(part.get("text", part.get("refusal"))) if part.keys() & {"text", "refusal"} else self.attach(part)

    def read_common(self, functions: list[Json], form: Json) -> None:
        """`functions` and `form` are the tools and the response format, without what is wrapped around them."""
        self._functions, self._form, body = functions, form, self.body
        for each in functions:
            self.add_tool(each.get("name") or each["type"], each, each.get("parameters"))
        if form.get("type") in ("json_schema", "json_object"):
            self.json_schema = form.get("schema") or {}
        if isinstance(choice := body.get("tool_choice") or body.get("function_call"), dict):
            inner = choice.get(choice.get("type", "")) or choice
            choice = inner.get("name") or inner.get("mode") or choice["type"]
        limits = map(body.get, ("max_completion_tokens", "max_output_tokens", "max_tokens"))
        self.set(**{name: body.get(name) for name in ("temperature", "top_p", "stop", "parallel_tool_calls")})
        self.set(max_tokens=next(filter(None, limits), None), tool_choice="required" if choice == "any" else choice)

    def common_faults(self) -> Iterator[Finding]:
        # The SDK's FunctionDefinition.name and ResponseFormatJSONSchema.name.
        yield from rules.bad_plain_names((each["name"] for each in self._functions if "name" in each), 64)
        yield from rules.bad_plain_names(filter(None, [self._form.get("name")]), 64, "response format")
        for each in self._functions:
            if each.get("strict"):
                yield from rules.not_strict(each.get("parameters"), f"the tool {each['name']}")
        if self._form.get("strict"):
            yield from rules.not_strict(self._form.get("schema"), "the structured output")
        # The service says: "'messages' must contain the word 'json' in some form, to use 'response_format'".
        if self._form.get("type") == "json_object" and not any("json" in m.content.lower() for m in self.messages):
            yield Finding("it turns on JSON mode, and no message has the word JSON", hint="Ask for JSON in the prompt.")

    def error(self, status: int, code: str | None, message: str) -> Json:
        kind = "server_error" if status >= 500 else "invalid_request_error"
        code = code or {401: "invalid_api_key", 429: "rate_limit_exceeded"}.get(status)
        return {"error": {"message": message, "type": kind, "param": None, "code": code}}


class ChatCompletions(OpenAI):
    """POST /chat/completions."""

    protocol = "openai_chat"
    path = r"/chat/completions"
    conversation = ("messages", "tools", "functions", "response_format")
    finishes: ClassVar = {"length": "length", "content_filter": "content_filter"}

    def read_request(self) -> None:
        body = self.body
        if not body.get("model"):
            self.model = "".join(re.findall("/deployments/([^/]+)", self.url))
        for each in body["messages"]:
            if each["role"] in ("tool", "function"):
                self.add_result(each.get("tool_call_id") or "", self.text_of(each.get("content")))
            else:
                self.add(each["role"], self.text_of(each.get("content")), _calls_in(each), each.get("name"))
        tools = [each.get(each.get("type")) or each for each in body.get("tools") or body.get("functions") or ()]
        form = body.get("response_format") or {}
        self.read_common(tools, form | (form.get("json_schema") or {}))

    def faults(self) -> Iterator[Finding]:
        # https://docs.langchain.com/oss/python/langchain/errors/INVALID_TOOL_RESULTS
        # The older `functions` have no ids, and no such rule.
        if not any("function_call" in each or each["role"] == "function" for each in self.body["messages"]):
            yield from rules.unpaired(self)
        if not self.messages:
            yield from rules.no_conversation(self)
        if self.is_openai_itself:
            yield from self.common_faults()
            yield from self._message_faults()
            # The service says: "'parallel_tool_calls' is only allowed when 'tools' are specified".
            # See https://github.com/openai/swarm/issues/30.
            if "parallel_tool_calls" in self.settings and not self.tools:
                yield Finding("it sets parallel_tool_calls, and offers no tools", hint="Set it where tools are bound.")

    def _message_faults(self) -> Iterator[Finding]:
        for index, message in enumerate(self.body["messages"]):
            # The service says that messages[n].name must match ^[^\s<|\\/>]+$.
            if (name := self.messages[index].name) and re.search(r"[\s<|\\/>]", name):
                rule = f'has the name "{name}", and a name may not have a space or any of < > | / \\'
                yield rules.at_message(self, index, rule, "An agent's name goes into its messages. Rename it.")
            # The SDK's ChatCompletionContentPartParam: each part is an object, and its type is required.
            parts = message.get("content")
            if isinstance(parts, list) and not all(isinstance(each, dict) and "type" in each for each in parts):
                hint = "Turn the list into text first, as with json.dumps. A tool that returns a list is a usual cause."
                yield rules.at_message(self, index, "holds a list of something other than content blocks", hint)

    def write(self, reply: Reply, serial: str, sent: int, received: int) -> Json:
        calls = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": as_text(call.args)}}
            for call in reply.tool_calls
        ]
        is_silent = not reply.text and bool(calls or reply.refusal)
        message: Json = {"role": "assistant", "content": None if is_silent else reply.text, "refusal": reply.refusal}
        message |= {"reasoning_content": reply.reasoning} if reply.reasoning else {}
        ending = "stop"
        if calls and "functions" in self.body:
            message["function_call"], ending = calls[0]["function"], "function_call"
        elif calls:
            message["tool_calls"], ending = calls, "tool_calls"
        choice = {"message": message, "logprobs": None, "finish_reason": reply.finish or ending}
        usage = {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received}
        is_counted = not self.streams or (self.body.get("stream_options") or {}).get("include_usage")
        return {
            "id": f"chatcmpl-{serial}",
            "object": "chat.completion",
            "created": int(time.time()),
            "model": self.model,
            "system_fingerprint": None,
            "choices": [{"index": index, **choice} for index in range(self.body.get("n") or 1)],
            "usage": usage if is_counted else None,
        }

    def read(self, whole: Json) -> Reply:
        message = (choice := whole["choices"][0])["message"]
        content = message.get("content") or ""
        return Reply(
            content if isinstance(content, str) else "".join(part.get("text", "") for part in content),
            tuple(_calls_in(message)),
            usage=usage_in(whole.get("usage"), "prompt_tokens", "completion_tokens"),
            finish=self.finish_of(choice.get("finish_reason")),
            refusal=message.get("refusal"),
            reasoning=message.get("reasoning_content") or message.get("reasoning"),
        )

    def split(self, whole: Json) -> Iterator[Json]:
        head = without(whole, "choices", "usage") | {"object": "chat.completion.chunk"}
        for choice in whole["choices"]:
            for delta in _deltas(choice["message"]):
                event = head | {"choices": [{"index": choice.get("index", 0), "delta": delta, "finish_reason": None}]}
                yield TextEvent(event) if "content" in delta else event
            yield head | {"choices": [without(choice, "message") | {"delta": {}}]}
        if whole.get("usage"):
            yield head | {"choices": [], "usage": whole["usage"]}

    def join(self, events: list[Json]) -> Json:
        whole: Json = {}
        choices: dict[int, Json] = {}
        calls: dict[int, dict[Any, Json]] = {}
        for event in events:
            add_up(whole, without(event, "choices", "obfuscation"), ())
            for part in event.get("choices") or ():
                delta, index = part.get("delta") or {}, part.get("index", 0)
                said = without(part, "delta") | {"message": without(delta, "tool_calls")}
                add_up(choices.setdefault(index, {}), said, (*_TEXTS, "arguments"))
                for call in delta.get("tool_calls") or ():
                    so_far = calls.setdefault(index, {}).setdefault(call.get("index", call.get("id")), {})
                    add_up(so_far, without(call, "index"), ("arguments",))
        for index, asked in calls.items():
            choices[index]["message"]["tool_calls"] = list(asked.values())
        return whole | {"object": "chat.completion", "choices": list(choices.values())}

    def pack(self, events: Iterable[Json], is_complete: bool) -> bytes:
        return super().pack(events, is_complete) + (b"data: [DONE]\n\n" if is_complete else b"")


def _calls_in(message: Json) -> Iterator[ToolCall]:
    older = [{"function": message["function_call"]}] if message.get("function_call") else []
    for call in message.get("tool_calls") or older:
        inner = call.get("function") or call.get("custom") or {}
        yield ToolCall(inner.get("name", ""), parsed(inner.get("arguments", inner.get("input"))), call.get("id") or "")


def _deltas(message: Json) -> Iterator[Json]:
    yield without(message, *_TEXTS, "tool_calls") | {"content": "" if message.get("content") is not None else None}
    for key in _TEXTS:
        text = message.get(key)
        yield from ({key: piece} for piece in (pieces(text) if isinstance(text, str) else [text] if text else []))
    for index, call in enumerate(message.get("tool_calls") or ()):
        if function := call.get("function"):
            yield {"tool_calls": [{"index": index, **call, "function": function | {"arguments": ""}}]}
            rest = pieces(as_text(function.get("arguments", "")))
            yield from ({"tool_calls": [{"index": index, "function": {"arguments": piece}}]} for piece in rest)
        else:
            yield {"tool_calls": [{"index": index, **call}]}
