"""Annotations on the spec's lines and a job summary, for GitHub Actions."""

import html
import os
from collections.abc import Iterator

from specrunner.report.explanation import explain, explain_finding
from specrunner.report.lines import cut, one_line
from specrunner.report.summary import conclusion, tally
from specrunner.result import Run
from specrunner.source import shown_path

# GitHub shows ten annotations of a step, and takes a summary of 1 MiB.
_MOST_ANNOTATIONS = 10
_MOST_IN_SUMMARY = 50


def annotations(run: Run) -> Iterator[str]:
    located = [
        (rank, result, finding)
        for result in run.failures
        for rank, finding in enumerate(result.findings)
        if finding.kind != "aftermath"
    ]
    # The first finding of every test, before the second of any.
    for _, result, finding in sorted(located, key=lambda each: each[0])[:_MOST_ANNOTATIONS]:
        fields = {"title": one_line(result.case.name)}
        if place := finding.place:
            file = shown_path(os.path.abspath(place.file), os.environ.get("GITHUB_WORKSPACE"))
            fields = {"file": file, "line": str(place.line), "col": str(place.column), **fields}
        properties = ",".join(
            f"{key}={_escape(value).replace(':', '%3A').replace(',', '%2C')}" for key, value in fields.items()
        )
        message = "\n".join(line.text for line in explain_finding(finding))
        yield f"::error {properties}::{_escape(message)}\n"


def _escape(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def job_summary(run: Run) -> str:
    red = run.failures
    parts = [f"### specrunner: {tally(run)}\n", f"{conclusion(run).sentence}\n"]
    for result in red[:_MOST_IN_SUMMARY]:
        # A blank line would end the HTML block, and what follows would be read as Markdown.
        body = html.escape(cut("\n".join(line.text for line in explain(result)), 3000)).replace("\n", "&#10;")
        title = html.escape(one_line(cut(result.case.id, 300)))
        parts.append(f"<details><summary>{title}</summary><pre>{body}</pre></details>\n")
    if len(red) > _MOST_IN_SUMMARY:
        parts.append(f"The JUnit report has {len(red) - _MOST_IN_SUMMARY:,} more.\n")
    return "\n".join(parts) + "\n"
