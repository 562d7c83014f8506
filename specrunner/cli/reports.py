"""What `run` and `merge` both do with a finished run."""

from collections.abc import Sequence
from typing import Any

from specrunner.report.baseline import changes
from specrunner.report.files import DEFAULT_JUNIT, ReportFiles, is_on_github
from specrunner.report.github import annotations
from specrunner.report.json_results import read_results
from specrunner.report.terminal import Terminal
from specrunner.result import Run
from specrunner.run.outcome import exit_code


class Reports:
    """The terminal and the files that the options ask for."""

    def __init__(self, given: dict[str, Any], inputs: tuple[str, ...] = ()) -> None:
        self.terminal = Terminal(given["verbose"])
        self.files = ReportFiles(given["junit"] or DEFAULT_JUNIT, given["json"], given["html"])
        self.baseline = read_results(given["baseline"]) if given["baseline"] else None
        self.files.clear(filter(None, [*inputs, given["baseline"]]))

    def publish(self, run: Run, unused_recordings: Sequence[str] = ()) -> int:
        try:
            self.files.write(run)
        finally:
            self._show(run, unused_recordings)
        return exit_code(run)

    def _show(self, run: Run, unused_recordings: Sequence[str]) -> None:
        self.terminal.finish(run)
        self.terminal.unused_recordings(unused_recordings)
        if self.baseline:
            self.terminal.show(changes(self.baseline, run), "")
        if is_on_github():
            self.terminal.write("".join(annotations(run)))
        self.terminal.summary(run)
