"""What an agent is made of, as far as can be told before it runs."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any, NamedTuple

from specrunner.transcript import Outline, ToolOutline


class ToolPart(NamedTuple):
    """A framework's tool object."""

    name: str
    functions: list[FunctionType]
    describe: Callable[[], ToolOutline]


@dataclass
class Parts:
    """The tools, models and functions that an agent's code can reach."""

    tools: dict[str, ToolPart] = field(default_factory=dict)
    other_tools: dict[str, None] = field(default_factory=dict)
    """The names of tools that are offered to a model or built in a node, with or without code behind them."""
    output_tools: set[str] = field(default_factory=set)
    """The names of tools that only carry structured output."""
    typed_agents: set[str] = field(default_factory=set)
    """The names of agents whose text is structured output."""
    models: list[tuple[str, Callable[[], None]]] = field(default_factory=list)
    """Each model's name, and a function that raises ModelUnusable if it lacks its key."""
    functions: dict[str, FunctionType] = field(default_factory=dict)
    """The user's own functions, other than those of its tools."""
    own_code: list[FunctionType] = field(default_factory=list)
    """All the user's functions, also those that share a name."""
    opened_tools: list[ToolPart] = field(default_factory=list)
    """The tools whose function the agent may call without the tool, as in tool.func()."""
    stand_ins: list[Callable[[], None]] = field(default_factory=list)
    """Each gives a graph an empty memory in place of its real one, until the test ends."""
    guards: dict[str, Callable[[], Iterable[AbstractContextManager[None]]]] = field(default_factory=dict)
    """Each middleware or guardrail, in words, with what makes it do nothing."""
    needs_async: bool = False
    connections: list[Any] = field(default_factory=list)
    """What an application opens before it runs the agent, such as MCP servers."""
    libraries: set[str] = field(default_factory=set)
    """The packages that the user's functions use, other than Python's own."""
    names: set[str] = field(default_factory=set)
    """The globals and attributes that those functions name."""
    functions_named: Callable[[str], list[FunctionType]] = lambda name: []
    """A wider and slower search than that for `functions`."""

    def outline(self) -> Outline:
        tools = tuple(tool.describe() for tool in self.tools.values())
        models = tuple(dict.fromkeys(name for name, _ in self.models))
        return Outline(tools, models, output_tools=tuple(sorted(self.output_tools)), guards=tuple(sorted(self.guards)))
