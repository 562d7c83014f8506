from dataclasses import replace
from typing import Self

from pydantic import model_validator

from specrunner.checks.check import Findings, check
from specrunner.matchers.model import Words, about, refuse
from specrunner.matchers.text import Text
from specrunner.result import Finding
from specrunner.transcript import Raised, Transcript


class ErrorPattern(Text):
    """The error's message, or its type and message."""

    type: Words | None = about("The exception's class, or one of its base classes.")
    message: Text | None = about("The error's message.")

    @model_validator(mode="after")
    def _is_not_a_switch(self) -> Self:
        if self.equals in ("true", "false"):
            hint = "Any error fails a test unless this check names it. To accept any, write {type: Exception}."
            refuse("error takes the error's message, not true or false", hint=hint)
        return self

    def differences(self, raised: Raised) -> Findings:
        if self.type and not any(_names(self.type, dotted) for dotted in raised.types):
            yield Finding(f"the error is not of the type {self.type}", ("type",), self.type, str(raised))
        yield from self.findings(raised.message, "the error's message")
        if self.message:
            yield from self.message.findings(raised.message, "the error's message", "message")


def _names(typed: str, dotted: str) -> bool:
    """Whether `typed` names the class. Packages export classes from deeper modules, so the middle is not compared."""
    package, _, name = typed.rpartition(".")
    return dotted.rpartition(".")[2] == name and package.partition(".")[0] in ("", dotted.partition(".")[0])


@check(example="{type: TimeoutError, message: {contains: gateway}}")
def error(expected: ErrorPattern, seen: Transcript) -> Findings:
    """The agent raises this error. Other checks see what happened before it."""
    if seen.error is None:
        yield Finding("no error was raised")
    else:
        yield from (replace(finding, frames=seen.error.frames) for finding in expected.differences(seen.error))
