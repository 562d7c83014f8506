"""What an agent did, in no framework's terms. Every check is a pure function of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from specrunner.phrasing import as_json, call_text

Ending = Literal["goal_reached", "agent_finished", "agent_gave_up", "max_turns", "timeout"]
NO_RESPONSE = "no response"
"""The error of a model call that the test had no answer for."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A model's request to run a tool. `args` is text when the model sent broken JSON."""

    name: str
    args: Any
    id: str = ""

    def __str__(self) -> str:
        return call_text(self.name, self.args)


@dataclass(frozen=True, slots=True)
class Message:
    """One message of a conversation."""

    role: str
    content: str
    name: str | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    status: str | None = None

    @property
    def text(self) -> str:
        """The content, then the tool calls."""
        if not self.tool_calls:
            return self.content
        return "\n".join(filter(None, [self.content, *map(str, self.tool_calls)]))


@dataclass(frozen=True, slots=True)
class Frame:
    """One step of a stack, in the user's own code."""

    file: str
    line: int
    function: str
    code: str


@dataclass(frozen=True, slots=True)
class Raised:
    """An exception. `types` has the dotted name of its class, then of each base class."""

    types: tuple[str, ...]
    message: str
    frames: tuple[Frame, ...] = ()

    def __str__(self) -> str:
        name = self.types[0].rpartition(".")[2]
        return f"{name}: {self.message}" if self.message else f"{name}, with no message"


@dataclass(slots=True)
class ModelCall:
    """One call to a model. Times are seconds from the test's start."""

    model: str
    messages: tuple[Message, ...]
    tools: tuple[str, ...] = ()
    nodes: tuple[str, ...] = ()
    """From the outermost graph inwards."""
    agent: str | None = None
    reply: Message | None = None
    structured: bool = False
    error: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    start: float = 0
    end: float = 0
    repeated: int = 0
    """In a result, `messages` leaves out this many at its start, which the call before it was sent too."""
    settings: dict[str, Any] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    """Of the tools. It is left empty in results."""
    is_shared: bool = False
    """Whether a response that is set above the test answered it."""

    @property
    def system(self) -> str:
        return "\n".join(message.content for message in self.messages if message.role == "system")

    @property
    def prompt(self) -> str:
        return "\n".join(message.text for message in self.messages)


@dataclass(frozen=True, slots=True)
class ToolRun:
    """One run of a tool, with its result or its error as text."""

    name: str
    args: Any
    result: str | None = None
    error: str | None = None
    mocked: bool = False
    start: float = 0
    end: float = 0

    def __str__(self) -> str:
        return call_text(self.name, self.args)


@dataclass(frozen=True, slots=True)
class ParsedToolRun(ToolRun):
    """A run whose tool changed the arguments as it read them. Results have only what it was given."""

    parsed: Any = None


@dataclass(frozen=True, slots=True)
class NodeRun:
    """One run of a node. A node of a subgraph is named `outer/inner`. Parallel nodes share a `step`."""

    name: str
    step: int = 0
    start: float = 0
    end: float = 0

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class HttpRequest:
    """A request that the agent made. `url` has no query. Header names are in lower case."""

    method: str
    url: str
    query: dict[str, list[str]] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    body: str = ""
    start: float | None = None
    tool: str | None = None
    """The tool whose code made it."""
    tool_run: int | None = None
    """The index of that run in `tool_runs`. A run that was stopped or paused is not among them."""

    def __str__(self) -> str:
        query = "&".join(f"{name}={value}" for name, values in self.query.items() for value in values)
        return f"{self.method} {self.url}{'?' if query else ''}{query}"


@dataclass(frozen=True, slots=True)
class Event:
    """One event of a stream. `data` is its `text`, read as JSON if it is that."""

    name: str
    data: Any
    text: str


@dataclass(frozen=True, slots=True)
class AppResponse:
    """What the team's own app answered. Header names are in lower case."""

    request: str
    """Its method and path."""
    status: int
    headers: dict[str, str] = field(default_factory=dict)
    text: str = ""
    events: tuple[Event, ...] | None = None
    """None if it is no stream of events."""
    raised: Raised | None = None
    """An exception that the app raised or logged on the way."""


@dataclass(frozen=True, slots=True)
class FoundDocument:
    """A document that a search gave."""

    content: str
    metadata: dict[str, Any] = field(default_factory=dict)
    score: Any = None


@dataclass(frozen=True, slots=True)
class Retrieval:
    """One search of a vector store or a retriever, with what it found or its error."""

    source: str
    """The class that was searched."""
    query: str | None
    """None for a vector whose text is not known."""
    k: int | None = None
    filter: Any = None
    found: tuple[FoundDocument, ...] = ()
    error: str | None = None
    mocked: bool = False
    start: float = 0
    end: float = 0

    def __str__(self) -> str:
        given = {"query": self.query, "k": self.k, "filter": self.filter}
        return call_text(self.source, {key: value for key, value in given.items() if value is not None})


@dataclass(frozen=True, slots=True)
class Pause:
    """An `interrupt()` with its value, or a breakpoint `before` a node."""

    value: Any = None
    before: str | None = None
    id: str | None = None

    def __str__(self) -> str:
        return f"with {as_json(self.value)}" if self.id else f"before {self.before or 'a node'}"


@dataclass(frozen=True, slots=True)
class StoredItem:
    """An item in the long-term store."""

    namespace: tuple[str, ...]
    key: str
    value: Any


@dataclass(frozen=True, slots=True)
class Verdict:
    """The judge's word on one criterion."""

    criterion: str
    met: bool
    reason: str
    weight: float = 1


@dataclass(frozen=True, slots=True)
class ThreadTurn:
    """One turn: its thread, how many messages it added, and when it began."""

    thread: str
    messages: int
    start: float


@dataclass(frozen=True, slots=True)
class Transcript:
    """One turn, or a whole test. `state`, `store`, `structured` and `pauses` are as they stood at its end."""

    messages: tuple[Message, ...] = ()
    model_calls: tuple[ModelCall, ...] = ()
    tool_runs: tuple[ToolRun, ...] = ()
    nodes: tuple[NodeRun, ...] = ()
    edges: tuple[tuple[str, str], ...] = ()
    """Each node, paired with those that it sent the graph to."""
    requests: tuple[HttpRequest, ...] = ()
    pauses: tuple[Pause, ...] = ()
    state: Any = None
    store: tuple[StoredItem, ...] = ()
    structured: Any = None
    result: str | None = None
    error: Raised | None = None
    turns: int = 1
    seconds: float = 0
    ended: Ending | None = None
    verdicts: tuple[Verdict, ...] = ()
    answered_from: int = 0
    """The messages before this index are the latest input, and what came before it."""
    known_tools: tuple[str, ...] = ()
    tool_schemas: dict[str, dict[str, Any]] = field(default_factory=dict)
    """It is left empty in results."""
    known_nodes: tuple[str, ...] = ()
    known_keys: tuple[str, ...] = ()
    inner_runs: tuple[ToolRun, ...] = ()
    """Tools that another tool's code has run. Only the checks that forbid a run count them."""
    streamed: str = ""
    new_snapshot: tuple[tuple[str, str], ...] | None = None
    """The run's entries, if they differ from the stored ones. It is left empty in results."""
    app_responses: tuple[AppResponse, ...] = ()
    retrievals: tuple[Retrieval, ...] = ()
    thread_turns: tuple[ThreadTurn, ...] = ()

    @property
    def response(self) -> AppResponse | None:
        return self.app_responses[-1] if self.app_responses else None

    @property
    def answer(self) -> str | None:
        return next(
            (each.content for each in reversed(self.messages[self.answered_from :]) if each.role == "assistant"), None
        )

    @property
    def tool_calls(self) -> list[ToolCall]:
        """What any model asked for. A structured response is no tool call, however it was delivered."""
        replies = (call.reply for call in self.model_calls if not call.structured)
        return [asked for reply in replies if reply for asked in reply.tool_calls]

    @property
    def tokens(self) -> int:
        return sum(call.input_tokens + call.output_tokens for call in self.model_calls)

    @property
    def tool_errors(self) -> list[str]:
        """Runs that raised, and calls that were answered with an error before the tool could run."""
        errors = [(run.name, run.error) for run in self.tool_runs if run.error is not None]
        accounted = [name for name, _ in errors]
        for message in self.messages:
            if message.status == "error" and message.name in accounted:
                accounted.remove(message.name)
            elif message.status == "error":
                errors.append((message.name or "a tool", message.content))
        return [f"{name}: {error}" for name, error in errors]

    def compacted(self, keeps_descriptions: bool = False) -> "Transcript":
        """Without what each call repeats, which would grow with the square of the conversation."""
        calls = []
        before: tuple[Message, ...] = ()
        for call in self.model_calls:
            same = len(before) if call.messages[: len(before)] == before else common_start(before, call.messages)
            descriptions = call.descriptions if keeps_descriptions else {}
            calls.append(replace(call, messages=call.messages[same:], repeated=same, descriptions=descriptions))
            before = call.messages
        return replace(self, model_calls=tuple(calls), tool_schemas={})

    def whole_model_calls(self) -> Iterator[ModelCall]:
        """The calls of a compacted transcript, each with all its messages again."""
        messages: tuple[Message, ...] = ()
        for call in self.model_calls:
            messages = messages[: call.repeated] + call.messages
            yield replace(call, messages=messages, repeated=0)


def common_start(first: Sequence[object], second: Sequence[object]) -> int:
    """How many items the two share before they first differ."""
    differing = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))


@dataclass(frozen=True, slots=True)
class ToolOutline:
    """A tool as a model is told of it."""

    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Outline:
    """What an agent is made of. `input` and `context` are JSON Schemas."""

    tools: tuple[ToolOutline, ...] = ()
    models: tuple[str, ...] = ()
    nodes: tuple[str, ...] = ()
    edges: tuple[tuple[str, str], ...] = ()
    input: dict[str, Any] = field(default_factory=dict)
    context: dict[str, Any] = field(default_factory=dict)
    output_tools: tuple[str, ...] = ()
    """The names of schemas that are offered as tools, and only carry structured output."""
    guards: tuple[str, ...] = ()
    """Its middleware and guardrails, in words."""
