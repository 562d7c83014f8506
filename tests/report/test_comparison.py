"""Diffs of texts that are longer than the stretch that is compared."""

import json

from specrunner.report.comparison import IN_A_LOG, compare

LINES = [f"line {number}" for number in range(1000)]


def diff(lines):
    sides = (json.dumps("\n".join(each)) for each in (LINES, lines))
    return [line.text for line in compare(*sides, IN_A_LOG, is_change=True) if not line.text.startswith("  line")][1:]


def test_an_added_line_is_the_only_difference():
    assert diff(["new", *LINES]) == ["+ new"]


def test_a_difference_beyond_the_stretch_is_not_hidden():
    assert diff(["first", *LINES[1:-1], "last"]) == ["- line 0", "+ first", "  ... and more"]
