from specrunner.checks.check import Findings, check
from specrunner.matchers.count import Count
from specrunner.matchers.model import about
from specrunner.signals import Signal
from specrunner.transcript import Transcript


class MessageCount(Count):
    """A number or range for all messages, or one for each role."""

    total: Count | None = about("All messages.")
    user: Count | None = about("The user's messages.")
    assistant: Count | None = about("The assistant's messages.")
    tool: Count | None = about("Tool messages.")
    system: Count | None = about("System messages in the conversation. A prompt that is only sent is not one.")

    @property
    def needs(self) -> Signal | None:
        return Signal.TOOL_MESSAGES if self.tool else None


@check(example="{total: 4, tool: {max: 1}}")
def message_count(expected: MessageCount, seen: Transcript) -> Findings:
    """How many messages the conversation has, the input included."""
    for count, at in ((expected, ()), (expected.total, ("total",))):
        if count and (miss := count.miss(len(seen.messages))):
            yield miss.finding("the number of messages", *at)
    for role in ("user", "assistant", "tool", "system"):
        count = getattr(expected, role)
        if count and (miss := count.miss(sum(message.role == role for message in seen.messages))):
            yield miss.finding(f"the number of {role} messages", role)
