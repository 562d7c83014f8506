"""Reads the events of a stream, and the answer, from what an app sent back."""

import json
import re
from collections.abc import Iterator
from typing import Any

from specrunner.matchers.data import ABSENT, at_path, data_miss
from specrunner.phrasing import as_json
from specrunner.spec.web import AnswerSource
from specrunner.transcript import AppResponse, Event

_END_MARK = "[DONE]"
_JSON_LINES = re.compile(r"application/(x-)?(ndjson|jsonl|jsonlines|json-lines)")


def parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def events_in(content_type: str, text: str, stated_format: str | None = None) -> tuple[Event, ...] | None:
    """None if it is no stream of events."""
    kind, lines = content_type.partition(";")[0].strip().lower(), re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))
    if stated_format == "sse" or (not stated_format and kind == "text/event-stream"):
        return tuple(Event(name, parsed(data), data) for name, data in _server_sent(lines))
    if stated_format == "json_lines" or (not stated_format and _JSON_LINES.fullmatch(kind)):
        return tuple(Event("message", parsed(line), line) for line in lines if line.strip())
    return None


def _server_sent(lines: list[str]) -> Iterator[tuple[str, str]]:
    """The last one counts even if no empty line ends it, as many clients show it."""
    name, data = "", list[str]()
    for line in (*lines, ""):
        field, _, value = line.partition(":")
        if not line:
            if data:
                yield name or "message", "\n".join(data)
            name, data = "", []
        elif field == "data":
            data.append(value.removeprefix(" "))
        elif field == "event":
            name = value.removeprefix(" ")


def answer_in(response: AppResponse, source: AnswerSource | None) -> Any:
    """Text or data, or ABSENT."""
    if response.events is not None:
        return _joined(response.events, source or AnswerSource.model_construct())
    body = parsed(response.text)
    if source and source.path:
        return ABSENT if (value := at_path(body, source.path)[0]) is None else value
    is_json = "json" in response.headers.get("content-type", "")
    return body if is_json and isinstance(body, str) else response.text or ABSENT


def _joined(events: tuple[Event, ...], source: AnswerSource) -> Any:
    chosen = [each for each in events if source.event in (None, each.name) and each.text != _END_MARK]
    if "when" in source.model_fields_set:
        chosen = [each for each in chosen if not data_miss(source.when, each.data, partial=True)]
    if not source.path:
        # One piece of plain text may look like JSON by chance.
        are_quoted = all(isinstance(each.data, str) and each.data != each.text for each in chosen)
        return "".join(each.data if are_quoted else each.text for each in chosen) if chosen else ABSENT
    found = [at_path(each.data, source.path)[0] for each in chosen]
    values = [each for each in found if each is not ABSENT and each is not None]
    # Many apps send whole messages as data under the same key as the pieces of text.
    if any(isinstance(each, str) or _is_content(each) for each in values):
        return "".join(map(_text_in, values))
    return "".join(map(as_json, values)) if len(values) > 1 else next(iter(values), ABSENT)


def _is_content(value: Any) -> bool:
    """Some providers' pieces of text come as a list of blocks."""
    return isinstance(value, list) and any(isinstance(each, dict) and each.get("type") == "text" for each in value)


def _text_in(value: Any) -> str:
    if _is_content(value):
        return "".join(str(each.get("text", "")) if isinstance(each, dict) else _text_in(each) for each in value)
    return value if isinstance(value, str) else as_json(value) if type(value) in (int, float) else ""
