"""All of a request to a model that a recording is bound to."""

import json
from typing import Any, NamedTuple

from specrunner.harness.model.exchange import Request
from specrunner.harness.plain_data import to_data
from specrunner.harness.recording.normalizer import Parts
from specrunner.matchers.model import as_written
from specrunner.matchers.values import settle
from specrunner.spec.real_models import RealModel
from specrunner.spec.recording import RecordedRequest

# They say who is asking, or where the model is, and do not bear on its reply.
_NOT_SETTINGS = (
    *("user", "metadata", "safety_identifier", "prompt_cache_key", "requestMetadata", "labels", "session_id"),
    *("model", "base_url", "api_key"),
)
# The format has a place of its own.
_SCHEMAS = ("schema", "responseSchema", "responseJsonSchema")


class Sent(NamedTuple):
    """A request, in plain data."""

    model: str
    settings: dict[str, Any]
    tools: list[Any]
    format: Any
    messages: list[tuple[str, str]]
    attachments: list[str]

    @classmethod
    def of(cls, request: Request, named: RealModel | None, reads_all: bool = True) -> "Sent":
        """`named` is the model of the spec that answers."""
        call, offered = request.call, sorted(request.tools.values(), key=lambda tool: tool.name)
        tools = [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in offered]
        if not reads_all:
            return cls(call.model, {}, tools, request.json_schema, [(m.role, m.text) for m in call.messages], [])
        of_the_spec = settle(as_written(named)) if named else {}
        given = request.options | call.settings | of_the_spec.pop("options", {}) | of_the_spec
        settings = _tidy(to_data({name: value for name, value in given.items() if name not in _NOT_SETTINGS}))
        messages = [(f"{m.role} {m.name}" if m.name and m.role != "tool" else m.role, m.text) for m in call.messages]
        return cls(call.model, settings, tools, request.json_schema, messages, list(request.attachments))

    @classmethod
    def read(cls, part: RecordedRequest, earlier: list["Sent"]) -> "Sent":
        before = earlier[part.continues - 1] if part.continues else cls("", {}, [], None, [], [])
        return cls(
            part.model or before.model,
            before.settings if part.settings is None else settle(part.settings),
            before.tools if part.tools is None else settle(part.tools),
            settle(part.format) if "format" in part.model_fields_set else before.format,
            before.messages + [pair for message in part.messages for pair in message.items()],
            before.attachments + part.attachments,
        )

    def goes_on_from(self, earlier: "Sent") -> bool:
        messages, attachments = self.messages[: len(earlier.messages)], self.attachments[: len(earlier.attachments)]
        is_longer = 0 < len(earlier.messages) < len(self.messages)
        return is_longer and self._replace(messages=messages, attachments=attachments) == earlier

    def parts(self) -> Parts:
        """The first word of a label says what kind of part it is."""
        tools = ((each.get("name") if isinstance(each, dict) else "", each) for each in self.tools)
        return {
            "model": f"model: {self.model}",
            **{f"tool {name}": f"tool: {_as_json(tool)}" for name, tool in tools},
            **({} if self.format is None else {"format": f"format: {_as_json(self.format)}"}),
            **{f"setting {name}": f"{name}: {_as_json(value)}" for name, value in sorted(self.settings.items())},
            **{f"message {n}": f"{role}: {text}" for n, (role, text) in enumerate(self.messages)},
            **{f"attachment {n}": each for n, each in enumerate(self.attachments)},
        }


def _as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=str)


def _tidy(settings: Any) -> Any:
    """Without what is not set, which one version of an SDK sends and another does not."""
    if not isinstance(settings, dict):
        return int(settings) if isinstance(settings, float) and settings.is_integer() else settings
    tidied = ((name, _tidy(value)) for name, value in settings.items() if name not in _SCHEMAS)
    return {name: value for name, value in tidied if value not in (None, [], {})}
