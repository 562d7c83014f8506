"""Wires the options of `run` to the runner and the reports."""

import signal
import time
from dataclasses import replace
from datetime import datetime
from typing import Any

from specrunner.cli import options
from specrunner.cli.reporting import Reporting
from specrunner.cli.working import Working
from specrunner.load.selection import Suite
from specrunner.report.comparison import Line
from specrunner.report.visible import one_line
from specrunner.result import Result
from specrunner.run import coverage, last_failed
from specrunner.run.gates import under_run_gate
from specrunner.run.nursery import Broken, Nursery
from specrunner.run.outcome import INVALID, OWN_FAULT, conclude, masked
from specrunner.run.runner import ModelsUnusable


class Running(Working):
    def __init__(self, nursery: Nursery, given: dict[str, Any]) -> None:
        super().__init__(nursery, given)
        self._given, self._reporting = given, Reporting(given)
        self._terminal, runner = self._reporting.terminal, self.runner
        runner.mode = "record" if given["record"] else "live" if given["live"] else "replay"
        runner.describes_agents = bool(given["coverage"] or given["min_coverage"])
        runner.keeps_transcripts = runner.describes_agents or any(
            given[name] for name in ("json", "html", "baseline", "trace")
        )

    def once(self) -> int:
        started = time.perf_counter()
        suite = options.load(self._given)
        if self._given["last_failed"]:
            failed = last_failed.recall(self._reporting.files.junit)
            chosen = [test for test in suite.tests if test.case.id in failed or test.case.file in failed]
            self._terminal.write(
                "" if chosen or suite.invalid else "None of these tests failed last time, so all are run.\n"
            )
            suite.tests = chosen if chosen or suite.invalid else suite.tests
        return self._run(suite, started)

    def watch(self) -> int:
        from specrunner.load.selection import BadSelection
        from specrunner.run.watch import Watcher

        with options.refusing(BadSelection):
            watcher = Watcher(options.selection(self._given), self.hosts)
        for started, suite in watcher.rounds():
            self._run(suite, started)
            self._terminal.write("" if self.signal else "Watching for changes. Ctrl-C stops.\n")
        return 128 + (self.signal or signal.SIGINT)

    def _run(self, suite: Suite, started: float) -> int:
        given, when = self._given, datetime.now().astimezone()
        if threshold := given["min_pass_rate"]:
            cases = under_run_gate(
                [test.case for test in suite.tests],
                [bool(self.runner.reason_to_skip(test)) for test in suite.tests],
                threshold,
            )
            suite.tests = [replace(test, case=case) for test, case in zip(suite.tests, cases, strict=True)]
        if given["shard"]:
            suite.keep_shard(*given["shard"])
        done: dict[str, Result] = {}
        code, why, broken = None, "Not run: the run was stopped at the first failure.", None
        try:
            self._collect(suite, done)
        except ModelsUnusable as unusable:
            done |= {result.case.id: result for result in unusable.results}
            code, why = INVALID, "Not run: a real model cannot be used."
        except Broken as error:
            broken, why = error, "Not run: specrunner could not start the tests."
        if self.signal:
            code, why = 128 + self.signal, f"Not run: the run was stopped by {signal.Signals(self.signal).name}."
        if not given["watch"]:
            self.hosts.stop()
        results = [
            *suite.invalid,
            *(done.get(test.case.id) or Result(test.case, "not_run", note=why) for test in suite.tests),
        ]
        reached = coverage.measure(self.runner.outlines, results)
        run = conclude(
            results,
            when,
            time.perf_counter() - started,
            reached,
            given["min_coverage"],
            suite.shard,
            suite.junit_file_attribute,
        )
        verdict = self._reporting.publish(run)
        last_failed.remember(self._reporting.files.junit, run.tests)
        if broken:
            raise broken
        return code or (OWN_FAULT if self.runner.had_own_fault else verdict)

    def _collect(self, suite: Suite, done: dict[str, Result]) -> None:
        self._terminal.begin(len(suite.tests))
        for test, result in self.runner.run(suite.tests):
            done[test.case.id] = result
            if self._given["trace"] and result.transcript:
                from specrunner.report.trace import trace_lines

                shown = masked(result)
                self._terminal.show(
                    [Line("plain", ""), Line("cause", one_line(shown.case.id)), *trace_lines(result.transcript)], ""
                )
            self._terminal.progress(result)
            # A failure under a gate may yet be tolerated.
            is_final = result.outcome == "error" or (result.outcome == "failed" and not result.case.gates)
            if is_final and self._given["exit_first"] and not self._given["watch"]:
                self.hosts.stop()
