"""Runs tests for the commands that need every one of them to finish."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from specrunner.harness.probe import Probe
from specrunner.load.loader import Loader
from specrunner.load.test import Test
from specrunner.result import Result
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

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self.outline: Outline | None = None
        """What the probes have shown of the agent so far."""
        runner.keeps_transcripts = True

    def play_text(self, text: str, folder: str, probes: list[Probe]) -> list[list[Result]]:
        """For each probe, the result of each test of a spec in `folder`. An invalid spec gives one result."""
        loaded = Loader().load(os.path.join(folder, ".trial.yaml"), text)
        if loaded.invalid:
            return [[loaded.invalid] for _ in probes]
        results = iter(self.play([(test, probe) for probe in probes for test in loaded.tests]))
        return [[next(results) for _ in loaded.tests] for _ in probes]

    def play(self, trials: list[tuple[Test, Probe]]) -> list[Result]:
        reports = dict(run_all(self._runner, trials, self._job))
        for _, report in sorted(reports.items()):
            if report.outline:
                tools = (self.outline.tools if self.outline else ()) + report.outline.tools
                self.outline = replace(report.outline, tools=tuple({tool.name: tool for tool in tools}.values()))
        return [self._runner.result(test, reports[index]) for index, (test, _) in enumerate(trials)]

    def _job(self, test: Test, probe: Probe) -> Job | Report:
        job = self._runner.job(test)
        return replace(job, probe=probe) if isinstance(job, Job) else job
