"""How responses and mock entries are handed out."""

import math
import random
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from specrunner.harness.entries import Entries, Entry
from specrunner.harness.event_log import EventLog, StopTest
from specrunner.result import Finding


def entries(*pairs):
    """The entries, and the branch in which the test begins."""
    log = EventLog(print)
    held = (Entry(value, (index,), times) for index, (value, times) in enumerate(pairs))
    return Entries(
        held, log, lambda entry, first, second: Finding(f"{first} and {second} want {entry.value}")
    ), log.root


def anything(value):
    return True


def test_each_entry_answers_as_often_as_it_may():
    held, root = entries(("a", 2), ("b", 1))

    taken = [held.take(root.tick(), None, anything) for _ in range(4)]

    assert [(each.entry and each.entry.value, each.use) for each in taken] == [("a", 0), ("a", 1), ("b", 0), (None, 0)]


def test_an_entry_that_does_not_fit_is_kept_for_later():
    held, root = entries(("a", 1), ("b", math.inf))

    assert held.take(root.tick(), None, "b".__eq__).entry.value == "b"
    assert held.take(root.tick(), None, anything).entry.value == "a"


@pytest.mark.parametrize("second_fits", [anything, "a".__eq__], ids=["gets the next", "is left with nothing"])
def test_a_caller_that_a_parallel_one_has_beaten_stops_the_test(second_fits):
    held, root = entries(("a", 1), ("b", 1))
    held.take(root.start_beside().tick(), "left", anything)

    with pytest.raises(StopTest, match="left and right want a"):
        held.take(root.start_beside().tick(), "right", second_fits)


@pytest.mark.parametrize(("values", "fits"), [("aa", [anything] * 2), ("ab", ["a".__eq__, "b".__eq__])])
def test_equal_entries_or_one_for_each_caller_leave_nothing_to_race_for(values, fits):
    held, root = entries(*((value, 1) for value in values))

    assert [held.take(root.start_beside().tick(), None, each).entry.value for each in fits] == list(values)


def test_a_race_with_an_earlier_caller_is_found_past_later_ones():
    held, root = entries(("a", 1), ("b", 1), ("c", 1))
    held.take(root.start_beside().tick(), "thread", anything)
    held.take(root.tick(), "first", "b".__eq__)

    with pytest.raises(StopTest, match="thread and second want a"):
        held.take(root.tick(), "second", anything)


@pytest.mark.parametrize("left_running", [0, 1])
def test_a_wide_step_races_with_what_the_step_before_left_running(left_running):
    held, root = entries(("a", 8), ("b", math.inf))
    first = [root.start_beside() for _ in range(8)]
    for branch in first:
        held.take(branch.tick(), None, anything)
    root.tick(*(branch.key for branch in first[left_running:]))
    *others, last = (root.start_beside() for _ in range(8))
    for branch in others:
        held.take(branch.tick(), None, "b".__eq__)

    with pytest.raises(StopTest) if left_running else nullcontext():
        assert held.take(last.tick(), None, anything).entry.value == "b"


@pytest.mark.parametrize("seed", range(30))
def test_the_first_race_is_found_however_many_callers_run_beside_each_other(seed):
    chance = random.Random(seed)
    held, root = entries(("a", 8), ("b", 8), ("c", math.inf))
    branches, uses = [root.start_beside() for _ in range(chance.randint(1, 7))], []
    for number in range(20):
        # Most callers wait for all that have had another entry.
        value = "abc"[number // 8]
        waited = [key for key, other in uses if other != value and chance.random() < 0.98]
        key = chance.choice(branches).tick(*waited)
        if any(other != value and root.timeline.are_parallel(earlier, key) for earlier, other in uses):
            with pytest.raises(StopTest):
                held.take(key, None, anything)
            return
        assert held.take(key, None, anything).entry.value == value
        uses.append((key, value))


@pytest.mark.parametrize(
    ("times", "optional", "uses", "causes"),
    [
        (math.inf, False, 0, ["it was never used"]),
        (math.inf, False, 1, []),
        (2, True, 0, []),
        (2, True, 1, ["it was used 1 of 2 times"]),
        (2, False, 2, []),
    ],
)
def test_a_mock_is_used_up_or_optional_and_untouched(times, optional, uses, causes):
    held, root = entries((SimpleNamespace(optional=optional), times))
    for _ in range(uses):
        held.take(root.tick(), None, anything)

    assert [finding.cause for finding in held.unused("it")] == causes
