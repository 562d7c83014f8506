"""Reads a request to a chat model, whichever provider's form it has."""

import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel

from specrunner.providers.base import attachment
from specrunner.providers.gemini import as_json_schema
from specrunner.transcript import ToolOutline

SETTINGS = ("temperature", "top_p", "max_tokens", "stop", "parallel_tool_calls")
_ATTACHED = ("image", "image_url", "file", "document", "audio", "input_audio", "video", "media")


def model_name(model: Any) -> str:
    names = (model.__dict__.get(key) for key in ("model_name", "model", "model_id", "deployment_name"))
    return next(
        (name.removeprefix("models/") for name in names if isinstance(name, str) and name), type(model).__name__
    )


def offered_tools(options: dict[str, Any]) -> Iterator[ToolOutline]:
    listed = options.get("tools") or options.get("functions") or (options.get("toolConfig") or {}).get("tools") or ()
    for tool in listed:
        if isinstance(tool, BaseModel) and not hasattr(tool, "args_schema"):
            tool = tool.model_dump(mode="json", exclude_none=True)
        elif not isinstance(tool, dict):
            tool = convert_to_openai_tool(tool)
        for each in tool.get("function_declarations") or [tool.get("function") or tool.get("toolSpec") or tool]:
            schemas = (each.get(key) for key in ("parameters", "input_schema", "parameters_json_schema"))
            parameters = next(filter(None, schemas), None) or (each.get("inputSchema") or {}).get("json") or {}
            if isinstance(parameters.get("type"), str) and parameters["type"].isupper():
                parameters = as_json_schema(parameters)
            if name := each.get("name") or each.get("type") or next(iter(each.keys() - {"cachePoint"}), None):
                yield ToolOutline(name, each.get("description") or "", parameters)


def settings(options: dict[str, Any], stop: Any) -> dict[str, Any]:
    """Under the names that `sent` has for them."""
    stop, choice = stop or options.get("stop"), options.get("tool_choice") or options.get("function_call")
    if isinstance(choice, dict):
        named = choice.get("function") or choice.get("tool") or choice
        choice = named.get("name") or choice.get("type") or next(iter(choice), None)
    if isinstance(choice, list):
        choice = choice[0] if len(choice) == 1 else "any"
    given = {name: options.get(name) for name in SETTINGS} | {
        "stop": [stop] if isinstance(stop, str) else stop,
        "tool_choice": "required" if choice in (True, "any") else choice or None,
    }
    return {name: value for name, value in given.items() if isinstance(value, str | int | float | list)}


def attachments(messages: list[Any]) -> tuple[str, ...]:
    blocks = (each for message in messages if isinstance(message.content, list) for each in message.content)
    return tuple(attachment(each) for each in blocks if isinstance(each, dict) and each.get("type") in _ATTACHED)


def json_schema(options: dict[str, Any]) -> dict[str, Any] | None:
    config = options.get("output_config") or {}
    asked = options.get("response_format") or config.get("format") or config.get("textFormat") or options.get("format")
    asked = asked or options.get("output_format") or (options.get("text") or {}).get("format")
    if options.get("response_mime_type") == "application/json":
        asked = options.get("response_json_schema") or options.get("response_schema") or asked or "json"
    if not asked or (isinstance(asked, dict) and asked.get("type") == "text"):
        return None
    if isinstance(asked, type):
        return convert_to_openai_tool(asked)["function"]["parameters"]  # type: ignore[no-any-return]
    for key in ("json_schema", "structure", "jsonSchema", "schema"):
        if isinstance(asked, dict) and "properties" not in asked:
            asked = asked.get(key, asked)
    if isinstance(asked, str):
        with suppress(ValueError):
            asked = json.loads(asked)
    return asked if isinstance(asked, dict) and asked.get("type") != "json_object" else {}
