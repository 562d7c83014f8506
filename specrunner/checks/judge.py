from fractions import Fraction
from typing import Annotated

from pydantic import Field

from specrunner.checks.check import Findings, check
from specrunner.matchers.model import READ_NUMBER, Model, NonEmpty, OneOrMany, Words, about
from specrunner.matchers.share import Share, percent
from specrunner.matchers.values import Value
from specrunner.result import Finding
from specrunner.transcript import Transcript


class Criterion(Model):
    """Something that the judge decides on."""

    scalar_means = ("criterion",)
    criterion: Words = about("What must be true, in plain words.", ...)
    weight: Annotated[float, Field(gt=0), READ_NUMBER] = about("How much it counts.", 1)


class ReferenceWork(NonEmpty):
    """A good answer, a good list of tool calls, or both."""

    scalar_means = ("answer",)
    list_means = "trajectory"
    answer: Words | None = about("A good answer.")
    trajectory: list[Value] | None = about("Good tool calls, each a name or {name, args}.")


class Judging(Model):
    """What the judge is asked."""

    criteria: OneOrMany[Criterion] = about("What must be true of the conversation.", ...)
    reference: ReferenceWork | None = about("What a good answer or trajectory looks like.")
    threshold: Share = about("The weighted share of criteria that must be met.", Fraction(1))


@check(
    example="{criteria: [Gives the temperature, {criterion: Is polite, weight: 0.5}], threshold: 60%}",
    reads_memory=True,
)
def judge(expected: Judging, seen: Transcript) -> Findings:
    """A real model, models.judge, finds that the conversation meets these criteria."""
    if len(seen.verdicts) != len(expected.criteria):
        yield Finding("the judge was not asked, as the run was cut short")
        return
    weights = [Fraction(str(verdict.weight)) for verdict in seen.verdicts]
    score = Fraction(sum(w for w, verdict in zip(weights, seen.verdicts, strict=True) if verdict.met), sum(weights))
    if score < expected.threshold:
        standing = f"the score is {percent(score, expected.threshold)}, and {percent(expected.threshold)} is needed"
        for index, verdict in enumerate(seen.verdicts):
            if not verdict.met:
                yield Finding(f"not met: {verdict.criterion} ({standing})", ("criteria", index), hint=verdict.reason)
