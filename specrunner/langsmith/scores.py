"""A score for each check of a test, and one for the whole."""

from typing import NamedTuple

from specrunner.checks import applies
from specrunner.report.explanation import explain_finding
from specrunner.result import Finding
from specrunner.spec.test import INHERITED, Plan
from specrunner.tree import KeyPath

WHOLE = "passed"
_MOST_FINDINGS = 5


class Score(NamedTuple):
    """One column of one row."""

    key: str
    is_met: bool
    comment: str = ""


def scores(plan: Plan, findings: tuple[Finding, ...], ran_to_its_end: bool, was_judged: bool) -> list[Score]:
    """A check that saw no whole conversation scores 0. Left out, it would raise the experiment's average."""
    made = [Score(WHOLE, not findings, _explained(findings))]
    for key, paths in _checks(plan).items():
        own = tuple(each for each in findings if any(each.at[: len(path)] == path for path in paths))
        if not ran_to_its_end:
            made.append(Score(key, False, f"The test did not get to its end. {WHOLE} says why."))
        elif own or was_judged or paths[0][-1] != "judge":
            made.append(Score(key, not own, _explained(own)))
    return made


def _checks(plan: Plan) -> dict[str, list[KeyPath]]:
    """The places of each check. One that both a test and its file have is one score."""
    places: list[KeyPath] = [("expect", name) for name in plan.expect or ()]
    for index, expect in enumerate(plan.inherited):
        places += [
            (INHERITED, index, name) for name in expect if applies(name, bool(plan.tool), bool(plan.user), plan.live)
        ]
    if plan.user and not plan.checks("ended"):
        places.append(("user", "ended"))
    checks: dict[str, list[KeyPath]] = {}
    for place in places:
        checks.setdefault(str(place[-1]), []).append(place)
    for index, turn in enumerate(plan.turns or ()):
        checks |= {f"turn {index + 1} {name}": [("turns", index, "expect", name)] for name in turn.expect or ()}
    return checks


def _explained(findings: tuple[Finding, ...]) -> str:
    return "\n\n".join("\n".join(line.text for line in explain_finding(each)) for each in findings[:_MOST_FINDINGS])
