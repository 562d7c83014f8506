"""Gives a reply the shape that the real provider's class would. Plain text everywhere would hide bugs."""

import json
import re
from collections.abc import Iterator
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk
from pydantic import BaseModel

from specrunner.harness.model.exchange import Reply, Request
from specrunner.harness.plain_data import to_data
from specrunner.phrasing import as_json
from specrunner.transcript import ToolCall

_FAMILIES = {
    "BaseChatOpenAI": "openai",
    "ChatAnthropic": "anthropic",
    "ChatGoogleGenerativeAI": "google_genai",
    "ChatBedrockConverse": "bedrock_converse",
    "ChatBedrock": "bedrock",
    "ChatOllama": "ollama",
}
# Why a reply ended: after text, and after tool calls.
_ENDINGS = {
    "anthropic": ("end_turn", "tool_use"),
    "bedrock_converse": ("end_turn", "tool_use"),
    "bedrock": ("end_turn", "tool_use"),
    "google_genai": ("STOP", "STOP"),
    "ollama": ("stop", "stop"),
}
_MOST_CHUNKS = 50


def family_of(cls: type) -> str | None:
    return next((_FAMILIES[base.__name__] for base in cls.__mro__ if base.__name__ in _FAMILIES), None)


def _speaks(model: Any) -> str | None:
    family = family_of(type(model))
    return "bedrock_converse" if family == "bedrock" and model.beta_use_converse_api else family


def _arguments(call: ToolCall) -> str:
    return call.args if isinstance(call.args, str) else as_json(call.args)


def _parsed(call: ToolCall) -> dict[str, Any] | None:
    try:
        args = json.loads(call.args) if isinstance(call.args, str) else to_data(call.args)
    except ValueError:
        return None
    return args if isinstance(args, dict) else None


def _content(model: Any, reply: Reply, request: Request, uses_responses_api: bool) -> Any:
    family, text = _speaks(model), [{"type": "text", "text": reply.text}] if reply.text else []
    if uses_responses_api and model.output_version != "v0":
        calls = [
            {"type": "function_call", "name": c.name, "arguments": _arguments(c), "call_id": c.id}
            for c in reply.tool_calls
        ]
        return [{**block, "annotations": []} for block in text] + calls
    if family in ("anthropic", "bedrock_converse") and reply.tool_calls:
        return text + [
            {"type": "tool_use", "id": c.id, "name": c.name, "input": _parsed(c) or {}} for c in reply.tool_calls
        ]
    if family == "google_genai" and re.search(r"gemini-([3-9]|\d\d)", request.call.model):
        return text
    return reply.text


def _metadata(family: str | None, asks: bool, tokens: tuple[int, int], uses_responses_api: bool) -> dict[str, Any]:
    ending, (sent, received) = _ENDINGS.get(family or "", ("stop", "tool_calls"))[asks], tokens
    counts = {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received}
    common = {"finish_reason": ending, "normalized_finish_reason": "tool_call" if asks else "stop"}
    if uses_responses_api:
        return common | {"finish_reason": "completed", "status": "completed"}
    own: dict[str | None, dict[str, Any]] = {
        "openai": common | {"token_usage": counts},
        "anthropic": common | {"stop_reason": ending, "usage": {"input_tokens": sent, "output_tokens": received}},
        "bedrock_converse": common | {"stopReason": ending},
        "bedrock": {"stop_reason": ending, "usage": counts},
        "ollama": {"done": True, "done_reason": ending, "prompt_eval_count": sent, "eval_count": received},
    }
    return own.get(family, common)


def shaped(model: Any, reply: Reply, request: Request, options: dict[str, Any], payload: dict[str, Any]) -> AIMessage:
    family, asks = _speaks(model), bool(reply.tool_calls)
    uses_responses_api = family == "openai" and "input" in payload
    sent, received = tokens = reply.tokens(request)
    metadata = _metadata(family, asks, tokens, uses_responses_api) | {"model_name": request.call.model}
    calls = [(call, _parsed(call)) for call in reply.tool_calls]
    extras: dict[str, Any] = {}
    schema = options.get("response_format")
    if family == "openai" and isinstance(schema, type) and issubclass(schema, BaseModel) and not asks:
        extras["parsed"] = schema.model_validate_json(reply.text)
    if asks and (family == "google_genai" or "functions" in options):
        extras["function_call"] = {"name": reply.tool_calls[-1].name, "arguments": _arguments(reply.tool_calls[-1])}
    return AIMessage(
        _content(model, reply, request, uses_responses_api),
        additional_kwargs=extras,
        response_metadata=metadata | ({"model_provider": family} if family else {}),
        tool_calls=[{"name": call.name, "args": args, "id": call.id} for call, args in calls if args is not None],
        invalid_tool_calls=[
            {"name": call.name, "args": _arguments(call), "id": call.id, "error": "The arguments are not valid JSON."}
            for call, args in calls
            if args is None
        ],
        usage_metadata={"input_tokens": sent, "output_tokens": received, "total_tokens": sent + received},
    )


def _pieces(text: str) -> list[str]:
    words = re.findall(r"\s*\S+|\s+", text)
    size = len(words) // _MOST_CHUNKS + 1
    return ["".join(words[start : start + size]) for start in range(0, len(words), size)]


def _streams_blocks(model: Any, options: dict[str, Any]) -> bool:
    family = _speaks(model)
    return family == "bedrock_converse" or (family in ("anthropic", "bedrock") and bool(options.get("tools")))


def chunks(message: AIMessage, model: Any, options: dict[str, Any]) -> Iterator[ChatGenerationChunk]:
    """The message as a stream, word by word, which adds up to the same text and calls."""
    if isinstance(message.content, str) and _streams_blocks(model, options):
        said = [{"type": "text", "text": message.content}] if message.content else []
        asked = [{"type": "tool_use", "id": c["id"], "name": c["name"], "input": c["args"]} for c in message.tool_calls]
        message = message.model_copy(update={"content": said + asked})
    provider = {key: value for key, value in message.response_metadata.items() if key == "model_provider"}
    parts: list[Any] = _pieces(message.content) if isinstance(message.content, str) else []
    for index, block in enumerate(message.content if isinstance(message.content, list) else ()):
        block = {"type": "text", "text": block} if isinstance(block, str) else block
        if block.get("type") == "text":
            first, *rest = _pieces(block["text"]) or [""]
            parts += [
                [{**block, "text": first, "index": index}],
                *([{"type": "text", "text": each, "index": index}] for each in rest),
            ]
        else:
            parts.append([{**block, "index": index}])
    for part in parts:
        yield ChatGenerationChunk(message=AIMessageChunk(content=part, id=message.id, response_metadata=provider))
    calls: list[Any] = [{**call, "args": as_json(call["args"])} for call in message.tool_calls]
    # LangChain mends JSON that is only cut off, so broken arguments are made plainly so.
    calls += [{**call, "args": f"!{call['args']}"} for call in message.invalid_tool_calls]
    last = AIMessageChunk(
        content="" if isinstance(message.content, str) else [],
        id=message.id,
        additional_kwargs=message.additional_kwargs,
        response_metadata=message.response_metadata,
        usage_metadata=message.usage_metadata,
        tool_call_chunks=[
            {"name": c["name"], "args": c["args"], "id": c["id"], "index": 1000 + i} for i, c in enumerate(calls)
        ],
        chunk_position="last",
    )
    yield ChatGenerationChunk(message=last)
