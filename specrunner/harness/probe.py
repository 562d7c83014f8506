"""How to play a test that is there to learn about an agent. No tool's own code runs in one."""

from dataclasses import dataclass

ANSWER = "Here is the answer."
CHOICES = range(4)
NOT_TEXT: tuple[object, ...] = ({}, [], 1)
"""For an agent whose own code reads a value, and needs something other than text there."""


@dataclass(frozen=True, slots=True)
class Probe:
    """Unless it `keeps_script`, replies are made up to fit each request.

    The model asks for `tool` once, takes the option numbered `choice` wherever a schema has several, and otherwise
    says `text`. Tools return `returns`, or a sentence if that is None.
    """

    tool: str | None = None
    choice: int = 0
    text: str = ANSWER
    returns: object = None
    keeps_script: bool = False

    def result_of(self, tool: str) -> object:
        return f"Sample result of {tool}" if self.returns is None else self.returns
