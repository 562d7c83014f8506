"""Pass-rate gates. The arithmetic is exact, and a gate is never judged on part of its cases."""

import math
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction

from specrunner.matchers.share import percent
from specrunner.phrasing import listed
from specrunner.result import WHOLE_RUN, Case, Finding, Gate, Result

_RAN = ("passed", "failed", "error")
_Z_95 = 1.96


def under_run_gate(cases: list[Case], is_skipped: list[bool], threshold: Fraction) -> list[Case]:
    """The cases, with one gate over all that are not skipped, in place of any earlier one."""
    gate = Gate(WHOLE_RUN, "All tests (pass rate)", str(threshold), is_skipped.count(False))
    return [
        replace(case, gates=(*(each for each in case.gates if each.file != WHOLE_RUN), *[gate] * (not skipped)))
        for case, skipped in zip(cases, is_skipped, strict=True)
    ]


def apply_gates(results: list[Result]) -> tuple[list[Result], list[Result]]:
    """The results with their tolerated failures marked, and a result for each gate."""
    members: dict[Gate, list[Result]] = defaultdict(list)
    for result in results:
        for gate in result.case.gates:
            members[gate].append(result)
    verdicts = {gate: _judge(gate, cases) for gate, cases in members.items()}

    def settled(result: Result) -> Result:
        gates = result.case.gates
        # An out-of-date recording says nothing about the agent, so it is no miss to put up with.
        is_a_miss = result.outcome == "failed" and all(finding.kind != "stale" for finding in result.findings)
        tolerated = bool(is_a_miss and gates) and all(verdicts[gate].outcome == "passed" for gate in gates)
        return result if tolerated == result.tolerated else replace(result, tolerated=tolerated)

    return list(map(settled, results)), list(verdicts.values())


def _judge(gate: Gate, cases: list[Result]) -> Result:
    case = Case(gate.file, gate.name, line=gate.place.line if gate.place else 1)
    ran = [result for result in cases if result.outcome in _RAN]
    if len(ran) < gate.size:
        return Result(case, "skipped", note=f"Not judged, as only {len(ran):,} of its {gate.size:,} tests ran here.")
    threshold, passed = Fraction(gate.threshold), sum(result.outcome == "passed" for result in ran)
    rate = Fraction(passed, len(ran))
    standing = f"{passed:,} of {len(ran):,} passed ({percent(rate, threshold)}), and {percent(threshold)} is needed"
    missed = listed((result.case.name for result in ran if result.outcome != "passed"), 50)
    details = [*_repeat_figures(ran), *([f"Missed: {missed}."] if passed < len(ran) else [])]
    if rate >= threshold:
        return Result(case, "passed", note=" ".join([f"{standing}.", *details]), score=float(rate))
    finding = Finding(f"pass_rate: {standing}", hint="\n".join(details), place=gate.place)
    return Result(case, "failed", (finding,), score=float(rate))


def _repeat_figures(ran: list[Result]) -> list[str]:
    trials: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for result in ran:
        if result.case.trial:
            trials[result.case.file, result.case.trial].append(result.outcome == "passed")
    if not trials:
        return []
    k = min(map(len, trials.values()))
    # The chance that k runs of a case, drawn from those made, all pass.
    all_pass = sum(Fraction(math.comb(sum(runs), k), math.comb(len(runs), k)) for runs in trials.values()) / len(trials)
    low, high = wilson_interval(sum(result.outcome == "passed" for result in ran), len(ran))
    return [
        f"pass^{k}, the share of cases that pass {k} runs out of {k}, is {percent(Fraction(all_pass), Fraction(1))}.",
        f"The 95% confidence interval of the rate is {math.floor(low * 100)}% to {math.ceil(high * 100)}%.",
    ]


def wilson_interval(passed: int, total: int) -> tuple[float, float]:
    centre = (passed + _Z_95**2 / 2) / (total + _Z_95**2)
    reach = _Z_95 * math.sqrt(passed * (total - passed) / total + _Z_95**2 / 4) / (total + _Z_95**2)
    return max(round(centre - reach, 9), 0), min(round(centre + reach, 9), 1)
