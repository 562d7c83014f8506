"""How to play a test that is there to learn about an agent. No tool's own code runs in one."""

from collections.abc import Iterable
from dataclasses import dataclass

ANSWER = "Here is the answer."
CHOICES = range(4)
NOT_TEXT: tuple[object, ...] = ({}, [], 1)
"""For an agent whose own code reads a value, and needs something other than text there."""


@dataclass(frozen=True, slots=True)
class Probe:
    """How the model and the tools behave in a trial run."""

    tool: str | None = None
    """The model asks for this tool once."""
    choice: int = 0
    """The option that the model takes wherever a schema has several."""
    text: str = ANSWER
    """What the model says otherwise."""
    returns: object = None
    """What tools return. None stands for a sentence."""
    keeps_script: bool = False
    """The test's own responses answer, and none are made up."""
    through: tuple[str, ...] = ()
    """The tools that the model asks for before `tool`, such as hand-offs to the agent that has it."""

    def result_of(self, tool: str) -> object:
        return f"Sample result of {tool}" if self.returns is None else self.returns

    def mocks_of(self, tools: Iterable[str]) -> dict[str, object]:
        """The tool_mocks with which a script gets the same results."""
        return {tool: {"returns": self.result_of(tool)} for tool in tools}
