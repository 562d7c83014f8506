"""Remembers which tests failed, beside the JUnit report."""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from specrunner.load.selection import Suite
from specrunner.load.test import Test
from specrunner.result import Result
from specrunner.source import write_whole


class _Key(NamedTuple):
    """A test, from the widest that is known of it to the narrowest. An invalid spec has only its file."""

    file: str
    parent: str = ""
    row: str = ""
    name: str = ""


def _key(test: Test) -> _Key:
    return _Key(test.case.file, test.case.parent, test.row_digest, test.case.name)


def _path(junit: str) -> str:
    return os.path.join(os.path.dirname(junit), ".specrunner-last-failed")


def _recall(junit: str) -> set[_Key]:
    try:
        with open(_path(junit), "rb") as file:
            return {_Key(**each) for each in json.load(file)}
    except (OSError, ValueError, TypeError):
        return set()


def _as_they_are_now(failed: set[_Key], suite: Suite) -> set[_Key]:
    """A test that has moved is found by its row. One that is not found may be any row of its test, or of its file."""
    files = {key.file for key in failed}
    by_start: dict[tuple[str, ...], list[_Key]] = {}
    for key in (_key(test) for file in suite.files for test in file.tests if test.case.file in files):
        for length in range(1, len(key) + 1):
            by_start.setdefault(key[:length], []).append(key)
    starts = {next((key[:length] for length in (4, 3, 2, 1) if key[:length] in by_start), key) for key in failed}
    return {key for start in starts for key in by_start.get(start) or [_Key(*start)]}


def keep_failed(suite: Suite, junit: str) -> bool:
    """Narrow the suite to what failed last time, unless nothing of it did."""
    failed = _as_they_are_now(_recall(junit), suite)
    chosen = [test for test in suite.tests if _key(test) in failed]
    if chosen or suite.invalid:
        suite.tests = chosen
    return bool(chosen or suite.invalid)


def remember(junit: str, suite: Suite, results: dict[str, Result]) -> None:
    """`results` are by test id. A test that did not run this time keeps its standing."""
    before = _recall(junit)
    failed = _as_they_are_now(before, suite) | {_Key(result.case.file) for result in suite.invalid}
    for test in suite.tests:
        if (result := results.get(test.case.id)) and result.outcome in ("failed", "error"):
            failed.add(_key(test))
        elif before and result and not test.skip:
            failed.discard(_key(test))
    if failed != before:
        try:
            write_whole(_path(junit), json.dumps([key._asdict() for key in sorted(failed)]))
        except OSError:
            # With no list, all tests run next time. An old one would leave out today's failures.
            with suppress(OSError):
                os.remove(_path(junit))
