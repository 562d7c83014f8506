from specrunner.checks.check import Findings, check
from specrunner.matchers.text import Text
from specrunner.result import Finding
from specrunner.transcript import Transcript


@check(example='"Seoul: sunny, 23C"')
def result(expected: Text, seen: Transcript) -> Findings:
    """What the tool of a tool test returned. Anything but text is seen as JSON."""
    if seen.result is None:
        yield Finding("the tool returned nothing, as it raised")
    else:
        yield from expected.findings(seen.result, "the result")
