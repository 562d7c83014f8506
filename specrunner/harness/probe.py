"""How to play a test that is there to learn about an agent. No tool's own code runs in one."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from specrunner.transcript import ModelCall

ANSWER = "Here is the answer."
NOT_TEXT: tuple[object, ...] = ({}, [], 1)
"""For an agent whose own code reads a value, and needs something other than text there."""
Decision = tuple[str | None, tuple[str, ...], tuple[str, ...]]


def decision_of(call: ModelCall) -> Decision:
    """It is the same for calls that put the same kind of question to the model."""
    return call.agent, call.nodes, call.tools


@dataclass(frozen=True, slots=True)
class Probe:
    """How the model and the tools behave in a trial run."""

    tools: tuple[str, ...] = ()
    """The model asks for each of these once, in this order."""
    choice: int = 0
    """The option that the model takes wherever a schema has several."""
    text: str = ANSWER
    """What the model says otherwise."""
    choices: dict[Decision, int] = field(default_factory=dict)
    texts: dict[Decision, str] = field(default_factory=dict)
    """Like `choices`, they hold for some calls in place of the above."""
    returns: object = None
    """What tools return. None stands for a sentence."""
    keeps_script: bool = False
    """The test's own responses answer, and none are made up."""
    can_guard: bool = False
    """Whether what the agent's code does can be stopped. The model may then ask for a tool that has no mock."""
    is_guarded: bool = False
    """The run is guarded from its start, as it approves what the agent has asked a person about."""

    def result_of(self, tool: str) -> object:
        return f"Sample result of {tool}" if self.returns is None else self.returns

    def mocks_of(self, tools: Iterable[str]) -> dict[str, object]:
        """The tool_mocks with which a script gets the same results."""
        return {tool: {"returns": self.result_of(tool)} for tool in tools}
