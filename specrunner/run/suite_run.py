"""Runs a suite. Whatever goes wrong on the way, every test gets a result."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction

from specrunner.load.selection import Suite
from specrunner.result import Result
from specrunner.run.gates import under_run_gate
from specrunner.run.runner import ModelsUnusable, Runner


@dataclass
class SuiteRun:
    """`trouble` is what kept tests from running, if anything did."""

    suite: Suite
    done: dict[str, Result]
    trouble: Exception | None = None

    def results(self, stopped_by: str | None) -> list[Result]:
        if stopped_by or self.trouble is None:
            why = f"the run was stopped {f'by {stopped_by}' if stopped_by else 'at the first failure'}"
        else:
            why = (
                "a real model cannot be used"
                if isinstance(self.trouble, ModelsUnusable)
                else "specrunner could not go on"
            )
        left = (
            self.done.get(test.case.id) or Result(test.case, "not_run", note=f"Not run: {why}.")
            for test in self.suite.tests
        )
        return [*self.suite.invalid, *left]


def add_run_gate(suite: Suite, runner: Runner, threshold: Fraction) -> None:
    """Call it before the suite is narrowed, so that the gate knows when it sees only a part."""
    skipped = [bool(runner.reason_to_skip(test)) for test in suite.tests]
    cases = under_run_gate([test.case for test in suite.tests], skipped, threshold)
    suite.tests = [replace(test, case=case) for test, case in zip(suite.tests, cases, strict=True)]


def run_suite(suite: Suite, runner: Runner, on_result: Callable[[Result], None], exits_first: bool) -> SuiteRun:
    run = SuiteRun(suite, {})
    runner.outlines.clear()
    try:
        for test, result in runner.run(suite.tests):
            run.done[test.case.id] = result
            on_result(result)
            # A failure under a gate may yet be tolerated.
            if exits_first and (result.outcome == "error" or (result.outcome == "failed" and not result.case.gates)):
                runner.pool.hosts.stop()
    except Exception as trouble:
        run.trouble = trouble
        run.done |= {
            result.case.id: result for result in (trouble.results if isinstance(trouble, ModelsUnusable) else ())
        }
    return run
