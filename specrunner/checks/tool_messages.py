from typing import Literal

from specrunner.checks.check import Findings, check, unknown_names
from specrunner.matchers.model import Words, about
from specrunner.matchers.text import Text
from specrunner.phrasing import counted, listed, quoted
from specrunner.result import Finding
from specrunner.signals import Signal
from specrunner.transcript import Transcript


class ToolMessagePattern(Text):
    """A tool message's text, or its tool, text and status."""

    name: Words | None = about("The tool that it comes from.")
    content: Text | None = about("The message's text.")
    status: Literal["success", "error"] | None = about("Whether the tool worked.")


@check(example="[{name: get_weather, content: {starts_with: Seoul}, status: success}]", needs=Signal.TOOL_MESSAGES)
def tool_messages(expected: list[ToolMessagePattern], seen: Transcript) -> Findings:
    """All tool messages of the conversation, in order."""
    yield from unknown_names(
        [(each.name, (i, "name")) for i, each in enumerate(expected) if each.name], seen.known_tools
    )
    actual = [message for message in seen.messages if message.role == "tool"]
    if len(actual) != len(expected):
        hint = (
            "Tools ran outside the conversation: check them with executed." if len(seen.tool_runs) > len(actual) else ""
        )
        cause = f"the conversation has {counted(len(actual), 'tool message')}, not {len(expected)}"
        yield Finding(cause, (len(actual),), str(len(expected)), listed(quoted(each.content) for each in actual), hint)
    for index, (pattern, message) in enumerate(zip(expected, actual, strict=False)):
        subject = f"tool message {index + 1}"
        for key in ("name", "status"):
            wanted, got = getattr(pattern, key), getattr(message, key)
            if wanted not in (None, got):
                yield Finding(f"{subject} has the {key} {got}, not {wanted}", (index, key), wanted, str(got))
        yield from pattern.findings(message.content, subject, index)
        if pattern.content:
            yield from pattern.content.findings(message.content, subject, index, "content")
