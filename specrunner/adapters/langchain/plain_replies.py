"""Replies for a model class that speaks no protocol of `providers/`."""

import http
from collections.abc import Iterator
from typing import Any

from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk

from specrunner.harness.model.exchange import Reply, Request, pieces
from specrunner.providers.base import as_text, parsed


class ModelStatusError(Exception):
    """For a model whose provider's own exceptions are not known."""

    def __init__(self, message: str, status_code: int, code: str | None) -> None:
        message = message or next((each.phrase for each in http.HTTPStatus if each == status_code), "Error")
        super().__init__(f"Error code: {status_code} - {message}{f' ({code})' if code else ''}")
        self.status_code, self.code = status_code, code


def as_message(reply: Reply, request: Request) -> AIMessage:
    sent, received = request.call.input_tokens, request.call.output_tokens
    calls = [{"name": call.name, "args": parsed(call.args), "id": call.id} for call in reply.tool_calls]
    extras = {"refusal": reply.refusal, "reasoning_content": reply.reasoning}
    ending = reply.finish or ("tool_calls" if calls else "stop")
    return AIMessage(
        reply.text,
        additional_kwargs={key: text for key, text in extras.items() if text},
        response_metadata={"finish_reason": ending, "model_name": request.call.model},
        tool_calls=[call for call in calls if isinstance(call["args"], dict)],
        invalid_tool_calls=[
            call | {"error": "The arguments are not valid JSON."} for call in calls if isinstance(call["args"], str)
        ],
        usage_metadata={"input_tokens": sent, "output_tokens": received, "total_tokens": sent + received},
    )


def chunks(message: AIMessage, breaks_with: Exception | None) -> Iterator[ChatGenerationChunk]:
    """The message as a stream, word by word."""
    for piece in pieces(str(message.content)):
        yield ChatGenerationChunk(message=AIMessageChunk(content=piece, id=message.id))
    if breaks_with:
        raise breaks_with
    calls: list[Any] = [*message.tool_calls, *message.invalid_tool_calls]
    last = AIMessageChunk(
        content="",
        id=message.id,
        additional_kwargs=message.additional_kwargs,
        response_metadata=message.response_metadata,
        usage_metadata=message.usage_metadata,
        tool_call_chunks=[
            {"name": c["name"], "args": as_text(c["args"]), "id": c["id"], "index": n} for n, c in enumerate(calls)
        ],
        chunk_position="last",
    )
    yield ChatGenerationChunk(message=last)
