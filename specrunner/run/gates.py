"""Pass-rate gates. The arithmetic is exact, and a gate is never judged on part of its cases."""

import math
from collections import Counter, defaultdict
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
    gated = []
    for case, skipped in zip(cases, is_skipped, strict=True):
        own = tuple(each for each in case.gates if each.file != WHOLE_RUN)
        gated.append(replace(case, gates=own if skipped else (*own, gate)))
    return gated


def apply_gates(results: list[Result]) -> tuple[list[Result], list[Result]]:
    """The results with their tolerated failures marked, and a result for each gate."""
    members: dict[Gate, list[Result]] = defaultdict(list)
    for result in results:
        for gate in result.case.gates:
            members[gate].append(result)
    verdicts = {gate: _judge(gate, cases) for gate, cases in members.items()}

    def marked(result: Result) -> Result:
        tolerated = can_be_tolerated(result) and all(verdicts[gate].outcome == "passed" for gate in result.case.gates)
        return result if tolerated == result.tolerated else replace(result, tolerated=tolerated)

    return list(map(marked, results)), list(verdicts.values())


def can_be_tolerated(result: Result) -> bool:
    """Whether it is a failure that leaves the run green, as long as its gates are met."""
    # An out-of-date recording says nothing about the agent, so it is no miss to put up with.
    is_stale = any(finding.kind == "stale" for finding in result.findings)
    return result.outcome == "failed" and bool(result.case.gates) and not is_stale


def turns_run_red(result: Result, misses: Counter[Gate]) -> bool:
    """Whether the run is red even if all other tests pass. `misses` counts the failures so far, and gains this one."""
    if result.outcome == "passed":
        return False
    misses.update(result.case.gates)
    is_met = all(_is_met(gate, gate.size - misses[gate], gate.size) for gate in result.case.gates)
    return not (can_be_tolerated(result) and is_met)


def _is_met(gate: Gate, passed: int, total: int) -> bool:
    return Fraction(passed, total) >= Fraction(gate.threshold)


def _judge(gate: Gate, cases: list[Result]) -> Result:
    case = Case(gate.file, gate.name, line=gate.place.line if gate.place else 1)
    ran = [result for result in cases if result.outcome in _RAN]
    if len(ran) < gate.size:
        note = f"Not judged, as only {len(ran):,} of its {gate.size:,} tests ran here."
        if unrecorded := [result.case.name for result in cases if result.lacks_recording]:
            note += f" There is no recording of {listed(unrecorded, 5)}."
        return Result(case, "skipped", note=note)
    threshold, passed = Fraction(gate.threshold), [result.outcome for result in ran].count("passed")
    rate = Fraction(passed, len(ran))
    standing = f"{passed:,} of {len(ran):,} passed ({percent(rate, threshold)}), and {percent(threshold)} is needed"
    missed = listed((result.case.name for result in ran if result.outcome != "passed"), 50)
    details = [*_repeat_figures(ran, passed), *([f"Missed: {missed}."] if passed < len(ran) else [])]
    if _is_met(gate, passed, len(ran)):
        return Result(case, "passed", note=" ".join([f"{standing}.", *details]), score=float(rate))
    finding = Finding(f"pass_rate: {standing}", hint="\n".join(details), place=gate.place)
    return Result(case, "failed", (finding,), score=float(rate))


def _repeat_figures(ran: list[Result], passed: int) -> list[str]:
    trials: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for result in ran:
        if result.case.trial:
            trials[result.case.file, result.case.trial].append(result.outcome == "passed")
    if not trials:
        return []
    k = min(map(len, trials.values()))
    # The chance that k runs of a case, drawn from those made, all pass.
    chances = [Fraction(math.comb(runs.count(True), k), math.comb(len(runs), k)) for runs in trials.values()]
    all_pass = Fraction(sum(chances), len(chances))
    low, high = wilson_interval(passed, len(ran))
    return [
        f"pass^{k}, the share of cases that pass {k} runs out of {k}, is {percent(all_pass, Fraction(1))}.",
        f"The 95% confidence interval of the rate is {math.floor(low * 100)}% to {math.ceil(high * 100)}%.",
    ]


def wilson_interval(passed: int, total: int) -> tuple[float, float]:
    centre = (passed + _Z_95**2 / 2) / (total + _Z_95**2)
    reach = _Z_95 * math.sqrt(passed * (total - passed) / total + _Z_95**2 / 4) / (total + _Z_95**2)
    return max(round(centre - reach, 9), 0), min(round(centre + reach, 9), 1)
