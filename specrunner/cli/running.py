"""Wires the options of `run` to the runner and the reports."""

import signal
import time
from datetime import datetime
from typing import Any

from specrunner import exit_codes
from specrunner.cli import options
from specrunner.cli.reporting import Reporting
from specrunner.cli.working import Working
from specrunner.load.selection import BadSelection, Suite
from specrunner.report.comparison import Line
from specrunner.report.explanation import BLANK
from specrunner.report.visible import one_line
from specrunner.result import Result
from specrunner.run import coverage, last_failed
from specrunner.run.outcome import conclude
from specrunner.run.processes.launcher import Launcher
from specrunner.run.runner import ModelsUnusable
from specrunner.run.suite_run import add_run_gate, run_suite


class Running(Working):
    def __init__(self, launcher: Launcher, given: dict[str, Any]) -> None:
        super().__init__(launcher, given)
        self._given, self._reporting = given, Reporting(given)
        self._terminal, runner = self._reporting.terminal, self.runner
        runner.mode = "record" if given["record"] else "live" if given["live"] else "replay"
        runner.describes_agents = bool(given["coverage"] or given["min_coverage"])
        shows_transcripts = any(given[name] for name in ("json", "html", "baseline", "trace"))
        runner.keeps_transcripts = runner.describes_agents or shows_transcripts

    def once(self) -> int:
        started, given = time.perf_counter(), self._given
        suite = options.load(given)
        if given["min_pass_rate"]:
            add_run_gate(suite, self.runner, given["min_pass_rate"])
        if given["last_failed"] and not last_failed.keep_failed(suite, self._reporting.files.junit):
            self._terminal.write("None of these tests failed last time, so all are run.\n")
        if given["shard"]:
            suite.keep_shard(*given["shard"])
        return self._run(suite, started)

    def watch(self) -> int:
        from specrunner.run.watch import Watcher

        with options.refusing(BadSelection):
            watcher = Watcher(options.selection(self._given), self.hosts)
        for started, suite in watcher.rounds():
            self._run(suite, started)
            self._terminal.write("" if self.signal else "Watching for changes. Ctrl-C stops.\n")
        return exit_codes.stopped_by(self.signal or signal.SIGINT)

    def _run(self, suite: Suite, started: float) -> int:
        given, when = self._given, datetime.now().astimezone()
        self._terminal.begin(len(suite.tests))
        ran = run_suite(suite, self.runner, self._show, given["exit_first"])
        if not given["watch"]:
            self.hosts.stop()
        results = ran.results(signal.Signals(self.signal).name if self.signal else None)
        reached, seconds = coverage.measure(self.runner.outlines, results), time.perf_counter() - started
        run = conclude(results, when, seconds, reached, given["min_coverage"], suite.shard, suite.junit_file_attribute)
        code = self._reporting.publish(run)
        last_failed.remember(self._reporting.files.junit, results)
        if self.signal:
            return exit_codes.stopped_by(self.signal)
        if isinstance(ran.trouble, ModelsUnusable):
            return exit_codes.INVALID
        if ran.trouble:
            raise ran.trouble
        return exit_codes.OWN_FAULT if self.runner.had_own_fault else code

    def _show(self, result: Result) -> None:
        if self._given["trace"] and result.transcript:
            from specrunner.report.trace import trace_lines

            self._terminal.show([BLANK, Line("cause", one_line(result.case.id)), *trace_lines(result.transcript)], "")
        self._terminal.progress(result)
