from specrunner.checks.check import Findings, check
from specrunner.matchers.text import Text
from specrunner.signals import Signal
from specrunner.transcript import Transcript


@check(example="{not_contains: SAFE}", needs=Signal.STREAM)
def streamed(expected: Text, seen: Transcript) -> Findings:
    """All the text that a user would have seen streamed, in order. It turns stream on."""
    yield from expected.findings(seen.streamed, "the streamed text")
