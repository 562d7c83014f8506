from specrunner.checks.check import Findings, check
from specrunner.matchers.text import Text
from specrunner.phrasing import shorten
from specrunner.result import Finding
from specrunner.transcript import Transcript


@check(example="{contains: [sunny, 23], ignore_case: true}")
def answer(expected: Text, seen: Transcript) -> Findings:
    """The last assistant message. Fails if there is none since the latest input."""
    if seen.answer is None and (got := seen.response):
        cause = f"the response to {got.request}, with the status {got.status}, has no answer"
        hint = f"Under agent, answer says where in the body it is. The body: {shorten(got.text, 1000) or 'empty'}"
        yield Finding(cause, hint=hint, frames=got.raised.frames if got.raised else ())
    elif seen.answer is None:
        yield Finding(
            "there is no assistant message in reply to the input",
            hint="If the graph keeps its answer elsewhere, check state.",
        )
    else:
        yield from expected.findings(seen.answer, "the answer")
