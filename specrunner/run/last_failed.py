"""Remembers which tests failed, beside the JUnit report."""

import json
import os
from collections.abc import Iterable

from specrunner.load.selection import Suite
from specrunner.result import Result
from specrunner.source import write_whole


def _path(junit: str) -> str:
    return os.path.join(os.path.dirname(junit), ".specrunner-last-failed")


def _recall(junit: str) -> set[str]:
    try:
        with open(_path(junit), "rb") as file:
            return set(json.load(file))
    except (OSError, ValueError, TypeError):
        return set()


def keep_failed(suite: Suite, junit: str) -> bool:
    """Narrow the suite to what failed last time, unless nothing of it did."""
    failed = _recall(junit)
    chosen = [test for test in suite.tests if test.case.id in failed or test.case.file in failed]
    if chosen or suite.invalid:
        suite.tests = chosen
    return bool(chosen or suite.invalid)


def remember(junit: str, results: Iterable[Result]) -> None:
    """A test that did not run this time keeps its standing. An invalid file is remembered by its path."""
    before = _recall(junit)
    failed = set(before)
    for result in results:
        if result.outcome in ("failed", "error", "invalid"):
            failed.add(result.case.file if result.outcome == "invalid" else result.case.id)
        elif result.outcome == "passed":
            failed -= {result.case.id, result.case.file}
    if failed != before:
        write_whole(_path(junit), json.dumps(sorted(failed)))
