"""Runs spec text that specrunner wrote itself, with every tool mocked."""

import tempfile
from dataclasses import replace
from pathlib import Path

from specrunner.harness.probe import Probe
from specrunner.load.loader import Loader
from specrunner.load.test import Test
from specrunner.result import Result
from specrunner.run.processes.hosts import Stopped
from specrunner.run.runner import Runner
from specrunner.transcript import Outline
from specrunner.worker.protocol import Job, Report


class Trials:
    """The text is read as a file in `folder`. `outline` gathers what the probes have shown of the agent."""

    def __init__(self, runner: Runner, folder: str | None = None) -> None:
        self._runner, self._folder = runner, folder
        self.outline: Outline | None = None
        runner.keeps_transcripts = True

    def run(self, text: str, probes: list[Probe]) -> list[list[Result]]:
        """For each probe, the result of each test. Invalid text gives one result, which says so."""
        with tempfile.NamedTemporaryFile(dir=self._folder, prefix=".", suffix=".yaml", delete=False) as file:
            file.write(text.encode(errors="replace"))
        try:
            loaded = Loader().load(file.name)
        finally:
            Path(file.name).unlink()
        if loaded.invalid:
            return [[loaded.invalid] for _ in probes]
        results = iter(self.play([(test, probe) for probe in probes for test in loaded.tests]))
        return [[next(results) for _ in loaded.tests] for _ in probes]

    def play(self, pairs: list[tuple[Test, Probe]]) -> list[Result]:
        runner = self._runner

        def job(index: int) -> Job | Report:
            made = runner.job(pairs[index][0])
            return replace(made, probe=pairs[index][1]) if isinstance(made, Job) else made

        reports = dict(runner.pool.run([runner.task(test, index, job) for index, (test, _) in enumerate(pairs)]))
        if len(reports) < len(pairs):
            raise Stopped
        for index in range(len(pairs)):
            self._learn(reports[index].outline)
        return [runner.result(test, reports[index]) for index, (test, _) in enumerate(pairs)]

    def _learn(self, outline: Outline | None) -> None:
        if outline:
            known = self.outline.tools if self.outline else ()
            self.outline = replace(outline, tools=tuple({tool.name: tool for tool in known + outline.tools}.values()))
