from typing import Annotated, Literal

from pydantic import AfterValidator

from specrunner.checks.check import Findings, check, unknown_names
from specrunner.matchers.call import Call
from specrunner.matchers.model import NonEmpty, Words, about
from specrunner.matchers.path import CallPath
from specrunner.matchers.text import Text
from specrunner.phrasing import counted, listed
from specrunner.result import Finding
from specrunner.transcript import Message, Transcript

Role = Annotated[
    Literal["system", "user", "assistant", "tool", "human", "ai"],
    AfterValidator(lambda role: {"human": "user", "ai": "assistant"}.get(role, role)),
]


class MessagePattern(NonEmpty):
    """A role, or what one message must look like."""

    scalar_means = ("role",)
    role: Role | None = about("Who speaks. human means user, and ai means assistant.")
    content: Text | None = about("The message's text.")
    name: Words | None = about("The name of the tool or agent that it comes from.")
    tool_calls: list[Call] | None = about("All the tools that it asks for, in order.")

    def findings(self, message: Message, subject: str) -> Findings:
        if self.name is not None and self.name != message.name:
            yield Finding(f"{subject} has another name", ("name",), self.name, message.name or "no name")
        if self.content:
            yield from self.content.findings(message.content, subject, "content")
        if self.tool_calls is not None:
            for finding in CallPath.model_construct(tools=self.tool_calls).findings(message.tool_calls):
                yield finding.under("tool_calls", lead=f"in {subject}, ")


@check(example="[user, {role: assistant, tool_calls: [get_weather]}, tool, {content: {contains: sunny}}]")
def messages(expected: list[MessagePattern], seen: Transcript) -> Findings:
    """The whole conversation, in order."""
    named = [
        (call.name, (i, "tool_calls", j))
        for i, each in enumerate(expected)
        for j, call in enumerate(each.tool_calls or ())
    ]
    yield from unknown_names(named, seen.known_tools)
    roles = listed(each.role or "any" for each in expected), listed(each.role for each in seen.messages)
    for index, (pattern, message) in enumerate(zip(expected, seen.messages, strict=False)):
        if pattern.role not in (None, message.role):
            yield Finding(
                f"message {index + 1} has the role {message.role}, not {pattern.role}", (index, "role"), *roles
            )
            return
        yield from (finding.under(index) for finding in pattern.findings(message, f"message {index + 1}"))
    if len(expected) != len(seen.messages):
        cause = f"the conversation has {counted(len(seen.messages), 'message')}, not {len(expected)}"
        yield Finding(cause, (len(seen.messages),), *roles)
