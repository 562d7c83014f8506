"""Joins the runs of shards into one."""

from collections import Counter
from dataclasses import replace
from datetime import datetime
from fractions import Fraction

from specrunner.phrasing import listed
from specrunner.result import WHOLE_RUN, Case, Finding, Result, Run
from specrunner.run import coverage
from specrunner.run.gates import under_run_gate
from specrunner.run.outcome import build_run
from specrunner.usage import BadUsage


def merge(runs: dict[str, Run], min_pass_rate: Fraction | None, min_coverage: Fraction | None) -> Run:
    """What is missing becomes an error in the report, so that the part that did run cannot pass for the whole."""
    gaps = _gaps(runs)
    results = [result for run in runs.values() for result in run.tests]
    results.sort(key=lambda each: (each.case.file, each.case.line))
    if min_pass_rate and not gaps:
        left_out = [each.outcome in ("skipped", "invalid") and not each.lacks_recording for each in results]
        cases = under_run_gate([result.case for result in results], left_out, min_pass_rate)
        results = [replace(result, case=case) for result, case in zip(results, cases, strict=True)]
    if min_coverage and not any(run.coverage for run in runs.values()):
        raise BadUsage("These results have no coverage. Run each shard with --coverage.")
    return build_run(
        results + gaps,
        min((datetime.fromisoformat(run.started) for run in runs.values()), key=datetime.timestamp),
        max(run.seconds for run in runs.values()),
        coverage.join(each for run in runs.values() for each in run.coverage),
        None if gaps else min_coverage,
        junit_file_attribute=all(run.junit_file_attribute for run in runs.values()),
    )


def _gaps(runs: dict[str, Run]) -> list[Result]:
    if unsharded := [path for path, run in runs.items() if not run.shard]:
        raise BadUsage(f"{listed(unsharded)} did not come from a run with --shard.")
    shards = {run.shard: run for run in runs.values() if run.shard}
    kinds = {(run.shard.count, run.shard.suite, run.specrunner): path for path, run in runs.items() if run.shard}
    if len(kinds) > 1:
        raise BadUsage(
            f"These shards come from different runs: {listed(kinds.values())}. They differ in their number, their "
            "tests, --live, or the version of a spec, a dataset, a recording, an agent or specrunner. Run all again."
        )
    times, count = Counter(run.shard.number for run in runs.values() if run.shard), next(iter(shards)).count
    if twice := [f"{number}/{count}" for number in times if times[number] > 1]:
        raise BadUsage(f"Shard {listed(twice)} is given more than once.")
    causes = {number: "its results are missing" for number in range(1, count + 1) if number not in times}
    causes |= {
        shard.number: "it was stopped before all its tests had run"
        for shard, run in shards.items()
        if any(result.outcome == "not_run" for result in run.tests)
    }
    by_shard = {f"{number}/{count}": causes[number] for number in sorted(causes)}
    return [
        Result(Case(WHOLE_RUN, f"Shard {shard}"), "error", (Finding(f"shard {shard}: {cause}", kind="error"),))
        for shard, cause in by_shard.items()
    ]
