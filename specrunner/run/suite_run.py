"""Runs a suite. Whatever goes wrong on the way, every test gets a result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

from specrunner.load.selection import Suite
from specrunner.result import Result
from specrunner.run.gates import can_be_tolerated, under_run_gate
from specrunner.run.runner import ModelsUnusable, Runner
from specrunner.run.snapshots import Snapshots


@dataclass
class SuiteRun:
    """How far a suite got."""

    suite: Suite
    done: dict[str, Result]
    error: Exception | None = None
    """What kept tests from running, if anything did."""

    def results(self, stopped_by: str | None) -> list[Result]:
        if stopped_by:
            why = f"the run was stopped by {stopped_by}"
        elif isinstance(self.error, ModelsUnusable):
            why = "a real model cannot be used"
        else:
            why = "specrunner could not go on" if self.error else "the run was stopped at the first failure"
        left = (
            self.done.get(test.case.id) or Result(test.case, "not_run", note=f"Not run: {why}.")
            for test in self.suite.tests
        )
        return [*self.suite.invalid, *left]


def add_run_gate(suite: Suite, threshold: Fraction) -> None:
    """Call it before the suite is narrowed, so that the gate knows when it sees only a part."""
    skipped = [not test.is_gated for test in suite.tests]
    cases = under_run_gate([test.case for test in suite.tests], skipped, threshold)
    suite.tests = [replace(test, case=case) for test, case in zip(suite.tests, cases, strict=True)]


def run_suite(suite: Suite, runner: Runner, on_result: Callable[[Result], None], exits_first: bool) -> SuiteRun:
    run = SuiteRun(suite, {})
    runner.outlines.clear()
    runner.snapshots = Snapshots(runner.snapshots.updates)
    try:
        for test, result in runner.run(suite.tests):
            run.done[test.case.id] = result
            on_result(result)
            if exits_first and result.is_red and not can_be_tolerated(result):
                runner.pool.hosts.stop()
    except Exception as error:
        run.error = error
        if isinstance(error, ModelsUnusable):
            run.done |= {result.case.id: result for result in error.results}
    return run
