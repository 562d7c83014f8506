"""For `.ci/oldest`: skips the tests that need what the oldest libraries lack. They are listed in too_new.txt."""

from pathlib import Path

import pytest

_SAYS = "says: "


def _reasons():
    """By each line of the list, the comment above it."""
    found, reason = {}, ""
    for line in filter(None, (Path(__file__).parent / "too_new.txt").read_text(encoding="utf-8").splitlines()):
        if line.startswith("#"):
            reason = line.lstrip("# ")
        else:
            found[line] = reason
    return found


_REASONS = _reasons()


def pytest_collection_modifyitems(items):
    for item in items:
        if reason := next((reason for line, reason in _REASONS.items() if line in item.nodeid), None):
            item.add_marker(pytest.mark.skip(reason=reason))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    text = report.longreprtext if report.failed else ""
    for line, reason in _REASONS.items():
        if line.startswith(_SAYS) and line.removeprefix(_SAYS) in text:
            report.outcome, report.longrepr = "skipped", (str(item.path), 0, reason)
    return report
