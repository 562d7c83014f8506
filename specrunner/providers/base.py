"""What each protocol must be able to read and write."""

import hashlib
import itertools
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, ClassVar
from urllib.parse import unquote

from specrunner.harness.model.exchange import Reply
from specrunner.phrasing import as_json
from specrunner.result import Finding
from specrunner.transcript import Message, ToolCall, ToolOutline

Json = dict[str, Any]
_THOUGHT = "Let me think."


class TextEvent(dict[str, Any]):
    """An event that carries a piece of the reply's text. A stream that breaks does so after the last of these."""


class Call(ABC):
    """One request to a provider. A `whole` is the provider's own JSON for a reply that is not streamed."""

    protocol: ClassVar[str]
    provider: ClassVar[str]
    path: ClassVar[str]
    """A regular expression for the end of the address. It may have the groups `model` and `stream`."""
    conversation: ClassVar[tuple[str, ...]] = ("messages",)
    """The keys of the body that hold it. A request has the first."""
    finishes: ClassVar[dict[str, str]]
    """The provider's words for `length` and `content_filter`."""
    echoed: ClassVar[tuple[str, ...]] = ()
    """The long parts of a request that its reply repeats. A recording has them once."""
    stream_type: ClassVar[str] = "text/event-stream"
    can_force_a_tool: ClassVar[bool] = True
    rewrites_results: ClassVar[bool] = False
    pairs_by_name: ClassVar[bool] = False
    """Whether a tool's result has its tool's name, and not its call's id."""

    def __init__(self, url: re.Match[str], body: Json, memory: dict[str, Any]) -> None:
        """`memory` is what the provider keeps on its server during a test."""
        self.url, self.body, self.memory = url.string, body, memory
        self.model = unquote(url.groupdict().get("model") or str(body.get("model", "")))
        self.streams = bool(url.groupdict().get("stream") or body.get("stream"))
        self.messages: list[Message] = []
        self.result_ids: dict[int, str] = {}
        """By the place of each tool result among the messages, the call that it answers."""
        self.attachments: list[str] = []
        self.tools: list[ToolOutline] = []
        self.settings: Json = {}
        self.json_schema: Json | None = None
        self.thinks = False
        self.read_request()

    @classmethod
    def fits(cls, body: Json) -> bool:
        """Other services have such addresses too."""
        return cls.conversation[0] in body

    @abstractmethod
    def read_request(self) -> None:
        """Fill in the attributes."""

    @abstractmethod
    def faults(self) -> Iterator[Finding]:
        """Why the provider would refuse the request."""

    @abstractmethod
    def write(self, reply: Reply, serial: str, sent: int, received: int) -> Json:
        """The whole. `serial` is for its ids, and the numbers are of tokens."""

    @abstractmethod
    def read(self, whole: Json) -> Reply: ...

    @abstractmethod
    def split(self, whole: Json) -> Iterator[Json]:
        """The events of a stream."""

    @abstractmethod
    def join(self, events: list[Json]) -> Json:
        """The whole that the events add up to."""

    @abstractmethod
    def error(self, status: int, code: str | None, message: str) -> Json: ...

    def error_event(self, status: int, code: str | None, message: str) -> Json:
        return self.error(status, code, message)

    def error_in(self, data: Json) -> tuple[str | None, str] | None:
        """The code and the message, if this body or event is an error."""
        if not isinstance(error := data.get("error"), dict):
            return (None, str(error)) if error else None
        code = next((each for each in map(error.get, ("code", "status", "type")) if isinstance(each, str)), None)
        return code, str(error.get("message", ""))

    def headers(self, data: Json) -> list[tuple[str, str]]:
        """What goes with this whole or error."""
        return []

    def remember(self, whole: Json) -> None:  # noqa: B027
        """For a provider that keeps the conversation."""

    def pack(self, events: Iterable[Json], is_complete: bool) -> bytes:
        """As server-sent events."""
        lines = ((f"event: {each['type']}\n" if "type" in each else "", json.dumps(each)) for each in events)
        return "".join(f"{name}data: {data}\n\n" for name, data in lines).encode()

    def unpack(self, stream: bytes) -> list[Json]:
        return [json.loads(data) for data in re.findall(rb"(?m)^data: ?(\{.*)", stream)]

    @property
    def options(self) -> Json:
        """All that the request says besides its conversation, its model and its way of delivery."""
        return without(self.body, *self.conversation, "model", "stream", "stream_options")

    def add(self, role: str, text: str, calls: Iterable[ToolCall] = (), name: str | None = None) -> None:
        self.messages.append(Message("system" if role == "developer" else role, text, name, tuple(calls)))

    def add_result(self, call_id: str, text: str, is_error: bool = False) -> None:
        self.result_ids[len(self.messages)] = call_id
        self.messages.append(Message("tool", text, status="error" if is_error else None))

    def add_tool(self, name: str, described: Json, parameters: Json | None) -> None:
        self.tools.append(ToolOutline(name, described.get("description") or "", parameters or {}))

    def attach(self, part: Json) -> str:
        """Note an image or a file. It adds nothing to the text."""
        self.attachments.append(attachment(part))
        return ""

    def set(self, **settings: Any) -> None:
        if isinstance(settings.get("stop"), str):
            settings["stop"] = [settings["stop"]]
        self.settings |= {name: value for name, value in settings.items() if value is not None}

    def thought(self, reply: Reply) -> str | None:
        return reply.reasoning or (_THOUGHT if self.thinks else None)

    def finish_of(self, word: object) -> Any:
        return next((finish for finish, own in self.finishes.items() if own == word), None)


def attachment(part: Json) -> str:
    """An image or a file, by its address or else by a digest of its content."""
    written = json.dumps(without(part, "cache_control"), sort_keys=True, default=str)
    is_address = len(written) < 1000 and not re.search('base64|"(data|bytes)": ', written)
    return written if is_address else f"sha256:{hashlib.sha256(written.encode()).hexdigest()[:16]}"


def runs(blocks: list[Json], is_result: Callable[[Json], bool]) -> list[tuple[bool, list[Json]]]:
    """The tool results of a message, and the blocks before and after them. An empty message is one run."""
    return [(are_results, list(run)) for are_results, run in itertools.groupby(blocks, is_result)] or [(False, [])]


def without(data: Json, *keys: str) -> Json:
    return {key: value for key, value in data.items() if key not in keys}


def parsed(arguments: Any) -> Any:
    """A call's arguments as a mapping, or as the text that they are if that is not a JSON object."""
    with suppress(ValueError, TypeError):
        return data if isinstance(data := json.loads(arguments or "{}"), dict) else arguments
    return arguments


def as_text(arguments: Any) -> str:
    return arguments if isinstance(arguments, str) else as_json(arguments)


def as_object(arguments: Any) -> Json:
    """For a protocol that cannot carry broken JSON."""
    return data if isinstance(data := parsed(arguments), dict) else {}


def usage_in(counts: Json | None, sent: str, received: str) -> tuple[int, int] | None:
    return (counts.get(sent) or 0, counts.get(received) or 0) if counts else None


def add_up(total: Json, part: Json, texts: Iterable[str]) -> Json:
    """Add a piece of a stream to those before it. The strings under the keys `texts` grow, and so do lists."""
    for key, value in part.items():
        if isinstance(value, dict) and isinstance(total.get(key) or {}, dict):
            total[key] = add_up(total.get(key) or {}, value, texts)
        elif (isinstance(value, list) or key in texts) and type(total.get(key)) is type(value) and value is not None:
            total[key] = total[key] + value
        elif value or total.get(key) is None:
            total[key] = value
    return total
