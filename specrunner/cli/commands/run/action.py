"""What `run` does."""

import signal
import time
from collections.abc import Callable
from datetime import datetime
from typing import Any

from specrunner import exit_codes
from specrunner.cli import options
from specrunner.cli.reports import Reports
from specrunner.cli.workers import Workers
from specrunner.load.selection import Suite
from specrunner.load.unused_recordings import unused_recordings
from specrunner.report.lines import BLANK, Line, one_line
from specrunner.report.trace import trace_lines
from specrunner.result import Result
from specrunner.run import coverage, last_failed
from specrunner.run.outcome import build_run
from specrunner.run.runner import ModelsUnusable
from specrunner.run.suite_run import add_run_gate, run_suite


def run(workers: Workers, given: dict[str, Any]) -> int:
    runner, reports = workers.runner, Reports(given)
    runner.mode = "record" if given["record"] else "live" if given["live"] else "replay"
    runner.snapshots.updates = given["update"]
    runner.describes_agents = bool(given["coverage"] or given["min_coverage"])
    shows_transcripts = any(given[name] for name in ("json", "html", "baseline", "trace"))
    runner.keeps_transcripts = runner.describes_agents or shows_transcripts
    if given["watch"]:
        return _watch(workers, reports, given)
    started, suite = time.perf_counter(), workers.load(given)
    if given["min_pass_rate"]:
        add_run_gate(suite, given["min_pass_rate"])
    if given["last_failed"] and not last_failed.keep_failed(suite, reports.files.junit):
        reports.terminal.say("None of these tests failed last time, so all are run.")
    if given["shard"]:
        from specrunner.run.shards import narrow_to_shard

        number, count = given["shard"]
        narrow_to_shard(suite, number, count, runner.mode == "replay")
    return _run_and_report(workers, reports, given, suite, started, runner.pool.hosts.stop)


def _watch(workers: Workers, reports: Reports, given: dict[str, Any]) -> int:
    from specrunner.run.watch import Watcher

    watcher = Watcher(options.selection(given), workers.runner.pool.hosts, reports.files.paths, workers.loading)
    for started, suite in watcher.rounds():
        _run_and_report(workers, reports, given, suite, started, watcher.note_what_tests_wrote)
        if not workers.signal:
            reports.terminal.say("Watching for changes. Ctrl-C stops.")
    return exit_codes.stopped_by(workers.signal or signal.SIGINT)


def _run_and_report(
    workers: Workers,
    reports: Reports,
    given: dict[str, Any],
    suite: Suite,
    started: float,
    after_tests: Callable[[], None],
) -> int:
    runner, terminal, when = workers.runner, reports.terminal, datetime.now().astimezone()

    def show(result: Result) -> None:
        if given["trace"] and result.transcript:
            terminal.show([BLANK, Line("cause", one_line(result.case.id)), *trace_lines(result.transcript)], "")
        terminal.progress(result)

    upload = None
    if given["langsmith"]:
        from specrunner.langsmith.upload import Upload

        upload = Upload(suite, runner.mode)
        runner.on_report = upload.add
        runner.keeps_transcripts |= upload.has_experiments
    terminal.begin(len(suite.tests))
    ran = run_suite(suite, runner, show, given["exit_first"])
    after_tests()
    if given["update"]:
        is_whole = len(ran.done) == len(suite.tests) and not given["last_failed"]
        terminal.say(
            runner.snapshots.store(options.selection(given), suite, ran.done, is_whole) or "No snapshot was changed."
        )
    results = ran.results(signal.Signals(workers.signal).name if workers.signal else None)
    reached, seconds = coverage.measure(runner.outlines, results), time.perf_counter() - started
    whole = build_run(results, when, seconds, reached, given["min_coverage"], suite.shard, suite.junit_file_attribute)
    try:
        code = reports.publish(whole, unused_recordings(options.selection(given), suite))
    finally:
        last_failed.remember(reports.files.junit, suite, ran.done)
    if upload:
        upload.finish(terminal.say, lambda: workers.signal)
    if workers.signal:
        return exit_codes.stopped_by(workers.signal)
    if isinstance(ran.error, ModelsUnusable):
        return exit_codes.INVALID
    if ran.error:
        raise ran.error
    return code
