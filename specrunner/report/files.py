"""The report files of a run."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from specrunner.source import write_whole
from specrunner.usage import BadUsage

if TYPE_CHECKING:
    from specrunner.result import Run

DEFAULT_JUNIT = os.path.join("specrunner-results", "junit.xml")
# How each kind of report begins. What an agent reads cannot be known beforehand, so nothing else is ever replaced.
_OPENINGS = {
    "JUnit": rb"\A(<\?xml[^>]*>)?\s*<testsuite",
    "JSON": rb'\A\{\s*"version":\s*\d+,\s*"specrunner":',
    "HTML": rb"<title>specrunner: ",
}


def is_on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


@dataclass(frozen=True)
class ReportFiles:
    """Where the reports go."""

    junit: str = DEFAULT_JUNIT
    json: str | None = None
    html: str | None = None

    @property
    def paths(self) -> list[str]:
        return [path for path in (self.junit, self.json, self.html) if path]

    def clear(self, inputs: Iterable[str] = ()) -> None:
        """Remove earlier reports first: a CI server would take one that is left for this run's."""
        if len(set(map(os.path.realpath, self.paths))) < len(self.paths):
            raise BadUsage("One file is named for more than one report.")
        read = set(map(os.path.realpath, inputs))
        try:
            for kind, path in zip(_OPENINGS, (self.junit, self.json, self.html), strict=True):
                if path:
                    _refuse_other_files(kind, path, read)
            for path in self.paths:
                with suppress(FileNotFoundError):
                    os.remove(os.path.realpath(path))
        except OSError as error:
            raise BadUsage(f"The report {path} cannot be written: {error.strerror}.") from None

    def write(self, run: "Run") -> None:
        """Each report is tried, as one may fit where another does not."""
        summary = os.environ.get("GITHUB_STEP_SUMMARY") if is_on_github() else None
        writers: list[tuple[str | None, Callable[[str, Run], None]]] = [
            (self.junit, _write_junit),
            (self.json, _write_json),
            (self.html, _write_html),
            (summary, _add_job_summary),
        ]
        lost = []
        for path, write in writers:
            try:
                if path:
                    write(path, run)
            except OSError as error:
                lost.append(f"The report {path} cannot be written: {error.strerror}.")
        if lost:
            raise BadUsage("\n".join(lost))


def _refuse_other_files(kind: str, path: str, inputs: set[str]) -> None:
    if path.lower().endswith((".yaml", ".yml", ".py")) or (os.path.exists(path) and not os.path.isfile(path)):
        raise BadUsage(f"{path} is no place for a report: name a file such as report.xml.")
    if os.path.realpath(path) in inputs:
        raise BadUsage(
            f"{path} is an input of this command, and the {kind} report would replace it. Name another file."
        )
    if path == DEFAULT_JUNIT and not os.path.islink(path):
        return
    with suppress(FileNotFoundError), open(path, "rb") as file:
        if (opening := file.read(1000)) and not re.search(_OPENINGS[kind], opening):
            raise BadUsage(
                f"{path} is not an earlier {kind} report, and may be an input of the tests, so it is not replaced. "
                "Name another file, or delete this one."
            )


def _write_junit(path: str, run: "Run") -> None:
    from specrunner.report.junit import as_junit

    write_whole(path, as_junit(run))


def _write_json(path: str, run: "Run") -> None:
    from specrunner.report.json_results import as_json_text

    write_whole(path, as_json_text(run))


def _write_html(path: str, run: "Run") -> None:
    from specrunner.report.html import as_html

    write_whole(path, as_html(run))


def _add_job_summary(path: str, run: "Run") -> None:
    from specrunner.report.github import job_summary

    with open(path, "a", encoding="utf-8") as file:
        file.write(job_summary(run))
