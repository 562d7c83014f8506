"""The report files of a run."""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from specrunner.source import write_whole
from specrunner.usage import BadUsage

if TYPE_CHECKING:
    from specrunner.result import Run

DEFAULT_JUNIT = os.path.join("specrunner-results", "junit.xml")


def is_on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


@dataclass(frozen=True)
class ReportFiles:
    junit: str = DEFAULT_JUNIT
    json: str | None = None
    html: str | None = None

    def clear(self, baseline: str | None = None) -> None:
        """Remove earlier reports first: a CI server would take one that is left for this run's."""
        paths = [path for path in (self.junit, self.json, self.html) if path]
        if len(set(map(os.path.realpath, paths))) < len(paths):
            raise BadUsage("One file is named for more than one report.")
        for path in paths:
            if baseline and os.path.realpath(path) == os.path.realpath(baseline):
                continue
            if path.lower().endswith((".yaml", ".yml", ".py")) or (os.path.exists(path) and not os.path.isfile(path)):
                raise BadUsage(f"{path} is no place for a report: name a file such as report.xml.")
            try:
                with suppress(FileNotFoundError):
                    os.remove(os.path.realpath(path))
            except OSError as error:
                raise BadUsage(f"The report {path} cannot be written: {error.strerror}.") from None

    def write(self, run: "Run") -> None:
        from specrunner.report.junit import as_junit

        try:
            write_whole(self.junit, as_junit(run))
            if self.json:
                from specrunner.report.json_results import as_json_text

                write_whole(self.json, as_json_text(run))
            if self.html:
                from specrunner.report.html import as_html

                write_whole(self.html, as_html(run))
            if summary := is_on_github() and os.environ.get("GITHUB_STEP_SUMMARY"):
                from specrunner.report.github import job_summary

                with open(summary, "a", encoding="utf-8") as file:
                    file.write(job_summary(run))
        except OSError as error:
            raise BadUsage(f"A report cannot be written: {error}.") from None
