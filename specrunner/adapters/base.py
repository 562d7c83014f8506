"""The interface between the engine and its adapters."""

from abc import ABC, abstractmethod
from collections.abc import Coroutine, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from specrunner.failures import Crash
from specrunner.harness.parts import Parts, ToolPart
from specrunner.harness.project import Project
from specrunner.harness.user_imports import CannotLoad
from specrunner.phrasing import suggestion
from specrunner.result import Finding, Kind
from specrunner.signals import Signal
from specrunner.spec.test import InputMessage, Plan
from specrunner.transcript import AppResponse, Message, Outline, Pause, StoredItem
from specrunner.tree import KEY, KeyPath


class Mismatch(Exception):
    """The test asks something of the agent that it cannot take. A driver raises it."""

    def __init__(self, cause: str, at: KeyPath, hint: str = "", kind: Kind = "error") -> None:
        self.finding = Finding(cause, at, hint=hint, kind=kind)


def refuse_unknown_keys(given: Iterable[str], known: Iterable[str], cause: str, at: KeyPath, label: str) -> None:
    """Frameworks drop a key that they do not know without a word."""
    for key in given:
        if key not in known:
            raise Mismatch(f"{cause} {key}", (*at, key, KEY), suggestion(key, known, label))


def without_a_loop(coroutine: Coroutine[Any, Any, None]) -> None:
    """A sync agent's conversation never waits, so it needs no event loop, and the agent may start its own."""
    try:
        coroutine.send(None)
    except StopIteration:
        return
    coroutine.close()
    raise CannotLoad("it returned something to await, but is not declared with async def")


@dataclass(frozen=True, slots=True)
class TurnResult:
    """What a driver saw of one turn. Model calls, tool runs and nodes reach the engine through `harness.hooks`."""

    messages: tuple[Message, ...] = ()
    """Those that the turn added, its input included."""
    edited: Mapping[int, Message] = field(default_factory=dict)
    """The new form of each earlier message that the turn changed, by the id() of the old."""
    structured: Any = None
    pauses: tuple[Pause, ...] = ()
    tool_result: str | None = None
    observed: frozenset[Signal] = frozenset()
    """What this turn showed beyond what the agent always does."""
    streamed: str | None = None
    """None if the agent did not stream."""
    response: AppResponse | None = None
    nodes: tuple[str, ...] = ()
    """Of the graphs that the agent is now known to run."""
    handles_pauses: bool = False
    """The agent's own code has seen the pauses, and turned them into an answer."""


class Memory(NamedTuple):
    """What an agent keeps between turns, as plain data."""

    state: Any = None
    store: tuple[StoredItem, ...] = ()
    keys: tuple[str, ...] = ()
    """All the keys that the state can have, if they are known."""


class Driver(ABC):
    """An agent for the length of one test. Only an async agent's driver may really await.

    It reads the plan's `context` and `config` for each turn, as a turn may change them.
    """

    @abstractmethod
    async def send(self, given: Any, thread: str, at: KeyPath) -> None:
        """`given` is text, a list of messages, a mapping or (for an app) None, and `at` is its place in the spec."""

    async def resume(self, answers: dict[str, Any], thread: str) -> None:
        """`answers` is by the id of each pause, and empty to go on from a breakpoint."""
        cause = "this agent cannot be resumed: not exactly one graph has paused in it"
        raise Mismatch(cause, ("agent",), "Name the graph itself as the agent.")

    @abstractmethod
    def result(self, thread: str) -> TurnResult:
        """It is asked once after each turn, also one that raised or is still running at its timeout."""

    def memory(self, thread: str) -> Memory:
        """It is asked only when somebody will look, as converting it is slow."""
        return Memory()

    def explain(self, crash: Crash, error: BaseException) -> Crash:
        """For an error that no check expects, where the driver knows more about its cause."""
        return crash


class Agent(ABC):
    """An agent that is built, and ready to be driven through any number of tests."""

    observes: frozenset[Signal]
    """Streamed text is never among them: a turn has it or not."""
    nodes: tuple[str, ...] = ()
    tool_under_test: ToolPart | None = None
    is_given_memory = False
    """Whether `memory: server` is its default."""
    settings_taken: frozenset[str] = frozenset(("context", "config", "store"))
    """Those that it hands on or refuses itself. The others can only reach a graph inside it."""
    mocks_functions = False
    """Whether it applies the mocks of functions itself, as its code is not Python."""

    def __init__(self, subject: Any, parts: Parts) -> None:
        self.subject, self.parts, self.is_async = subject, parts, parts.needs_async

    def outline(self) -> Outline:
        return self.parts.outline()

    def running(self) -> AbstractAsyncContextManager[None]:
        """It stands around each test, for an agent that has a start-up and a shutdown."""
        return nullcontext()

    @abstractmethod
    def start(self, plan: Plan, test_name: str, is_async: bool) -> Driver: ...


class MessageFormat(Protocol):
    """A framework's own message objects."""

    def from_input(self, given: list[InputMessage]) -> list[Any]: ...

    def as_messages(self, value: Any) -> list[Any]: ...

    def to_message(self, message: Any) -> Message: ...


class Adapter(ABC):
    """A framework. Its patches are in place before its own code is imported."""

    followed: tuple[str, ...] = ()
    """How the names of the modules start whose objects may hold parts of an agent."""

    @abstractmethod
    def is_agent(self, value: Any) -> bool: ...

    @abstractmethod
    def load(self, agent: Any, project: Project) -> Agent: ...

    @abstractmethod
    def add_part(self, item: Any, is_held: bool, parts: Parts) -> bool:
        """Note the object if it is a tool or a model, and say whether to look inside it.

        `is_held` is false for an object that the agent's code only uses by name.
        """

    def tools_named(self, name: str) -> list[ToolPart]:
        """All that exist in this process, whether or not the agent is known to have them."""
        return []

    def is_pause(self, error: BaseException) -> bool:
        return False

    def warm_up(self) -> None:  # noqa: B027
        """Make a model call of each kind that the agent may make, and run none of its code. It only saves time."""

    def set_tracing(self, enabled: bool) -> None:  # noqa: B027
        """Tracing is off unless the run asks for it."""
