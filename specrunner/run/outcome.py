"""Puts a run together from its results, and says how it came out."""

import pickle
from datetime import datetime
from fractions import Fraction

from specrunner import __version__, masking
from specrunner.exit_codes import FAILED, INVALID, NO_TESTS, PASSED
from specrunner.result import AgentCoverage, Result, Run, Shard
from specrunner.run.coverage import coverage_gate
from specrunner.run.gates import apply_gates


def build_run(
    results: list[Result],
    started: datetime,
    seconds: float,
    coverage: list[AgentCoverage],
    min_coverage: Fraction | None = None,
    shard: Shard | None = None,
    junit_file_attribute: bool = True,
) -> Run:
    tests, gates = apply_gates(results)
    # A shard has reached only part of the agent, so that gate is left to merge.
    if min_coverage and not shard:
        gates.append(coverage_gate(coverage, results, min_coverage))
    when = started.isoformat(timespec="seconds")
    shown = tuple(map(masked, tests)), tuple(map(masked, gates))
    return Run(1, __version__, when, round(seconds, 3), *shown, tuple(coverage), shard, junit_file_attribute)


def masked(result: Result) -> Result:
    """Workers mask what they see. Names, spec lines and a dead worker's output did not pass through them."""
    exposed = (result.case.name, result.case.tags, result.note, result.output, result.findings)
    return masking.mask_within(result) if masking.is_in(pickle.dumps(exposed)) else result


def exit_code(run: Run) -> int:
    if any(result.outcome == "invalid" for result in run.tests):
        return INVALID
    if run.failures:
        return FAILED
    has_run = any(result.outcome in ("passed", "failed") or result.is_known_bug for result in run.tests)
    # With more shards than tests, an empty share is no fault.
    return PASSED if has_run or (run.shard and not run.tests) else NO_TESTS
