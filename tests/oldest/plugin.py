"""For `.ci/oldest`: skips the tests that need what the oldest libraries lack. They are listed in too_new.txt."""

from fnmatch import fnmatchcase
from pathlib import Path

import pytest


def reasons():
    """By each pattern for a test's id, the comment above it."""
    found, reason = {}, ""
    for line in filter(None, (Path(__file__).parent / "too_new.txt").read_text(encoding="utf-8").splitlines()):
        if line.startswith("#"):
            reason = line.lstrip("# ")
        else:
            found[f"*{line.replace('[', '[[]')}*"] = reason
    return found


def pytest_collection_modifyitems(items):
    by_pattern = reasons()
    for item in items:
        if pattern := next((each for each in by_pattern if fnmatchcase(item.nodeid, each)), None):
            item.add_marker(pytest.mark.skip(reason=by_pattern[pattern]))
