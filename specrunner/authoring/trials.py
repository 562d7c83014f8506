"""Runs tests for the commands that need every one of them to finish."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from specrunner.failures import SnapshotTaken
from specrunner.harness.probe import Probe
from specrunner.load.test import Test
from specrunner.result import Finding, Result
from specrunner.run.processes.hosts import Stopped
from specrunner.run.runner import Runner
from specrunner.transcript import Outline
from specrunner.worker.protocol import Job, Report

T = TypeVar("T")


def run_all(
    runner: Runner, trials: list[tuple[Test, T]], make_job: Callable[[Test, T], Job | Report]
) -> Iterator[tuple[int, Report]]:
    """Each report as it comes, with the index of its trial. Raises Stopped if a signal cuts any off."""
    tasks = [runner.task(test, index, lambda index: make_job(*trials[index])) for index, (test, _) in enumerate(trials)]
    yield from runner.pool.run(tasks)
    if runner.pool.hosts.is_stopped:
        raise Stopped


class Prober:
    """Plays probes, in which every tool is mocked."""

    def __init__(self, runner: Runner, on_run: Callable[[], None] = lambda: None) -> None:
        self.runner, self._on_run = runner, on_run
        self.outline: Outline | None = None
        """What the probes have shown of the agent so far."""
        self.unmockable: set[str] = set()
        """The tools that are known to be only schemas."""
        self.needs_new_workers = False
        self.last_snapshot: tuple[Finding, ...] = ()
        runner.keeps_transcripts = True

    def play(self, trials: list[tuple[Test, Probe]]) -> list[Result]:
        """Under --update, the first run of a test that keeps its script gives the snapshot for its later ones."""
        reports = {}
        for index, report in run_all(self.runner, trials, self._job):
            self.last_snapshot = tuple(each for each in report.findings if isinstance(each, SnapshotTaken))
            if trials[index][1].keeps_script and self.runner.snapshots.is_new(trials[index][0], report.findings):
                report.findings = ()
            reports[index], self.needs_new_workers = report, self.needs_new_workers or not report.is_fresh
            self._on_run()
        for _, report in sorted(reports.items()):
            if report.outline:
                self.unmockable.update(report.outline.output_tools)
                tools = (self.outline.tools if self.outline else ()) + report.outline.tools
                self.outline = replace(report.outline, tools=tuple({tool.name: tool for tool in tools}.values()))
        return [self.runner.result(test, reports[index]) for index, (test, _) in enumerate(trials)]

    def _job(self, test: Test, probe: Probe) -> Job | Report:
        job = self.runner.job(test)
        return replace(job, probe=probe) if isinstance(job, Job) else job
