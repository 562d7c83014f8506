"""How responses and mock entries are handed out."""

import math

from specrunner.harness.entries import Entries, Entry
from specrunner.harness.ordering import Branch


def entries(*pairs):
    return Entries(Entry(value, (index,), times) for index, (value, times) in enumerate(pairs))


def anything(value):
    return True


def two_branches():
    root = Branch()
    return root.start_beside().tick(), root.start_beside().tick()


def test_each_entry_answers_as_often_as_it_may():
    held, root = entries(("a", 2), ("b", 1)), Branch()

    taken = [held.take(root.tick(), None, anything) for _ in range(4)]

    assert [(each.entry and each.entry.value, each.use) for each in taken] == [("a", 0), ("a", 1), ("b", 0), (None, 0)]
    assert not any(each.rival for each in taken)


def test_an_entry_that_does_not_fit_is_kept_for_later():
    held, root = entries(("a", 1), ("b", math.inf)), Branch()

    assert held.take(root.tick(), None, "b".__eq__).entry.value == "b"
    assert held.take(root.tick(), None, anything).entry.value == "a"


def test_parallel_callers_of_different_entries_are_rivals():
    held, (left, right) = entries(("a", 1), ("b", 1)), two_branches()
    held.take(left, "left", anything)

    entry, caller = held.take(right, "right", anything).rival

    assert (entry.value, caller) == ("a", "left")


def test_equal_entries_leave_nothing_to_race_for():
    held, (left, right) = entries(("a", 1), ("a", 1)), two_branches()

    assert [held.take(key, None, anything).rival for key in (left, right)] == [None, None]


def test_callers_that_fit_only_their_own_entry_are_no_rivals():
    held, (left, right) = entries(("a", 1), ("b", 1)), two_branches()

    assert [held.take(key, None, own.__eq__).rival for key, own in ((left, "a"), (right, "b"))] == [None, None]


def test_a_caller_left_with_nothing_has_a_rival_that_had_a_choice():
    held, (left, right) = entries(("a", 1), ("b", 1)), two_branches()
    held.take(left, "left", anything)

    taken = held.take(right, "right", "a".__eq__)

    assert taken.entry is None and taken.rival[1] == "left"
