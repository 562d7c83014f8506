"""Which events could have come in either order."""

import pickle

from hypothesis import given
from hypothesis import strategies as st

from specrunner.harness.ordering import Branch, branch_of, current


def test_events_of_one_branch_are_in_order():
    root = Branch()
    first, second = root.tick(), root.tick()

    assert first < second and not root.timeline.are_parallel(first, second)


def test_the_nodes_of_a_step_are_parallel_and_the_next_step_is_not():
    root = Branch()
    right = root.child(root.fork_for(1), (0, 1)).tick()
    left = root.child(root.fork_for(1), (0, 0)).tick()
    later = root.child(root.fork_for(2)).tick()

    assert root.timeline.are_parallel(right, left) and root.timeline.are_parallel(left, right)
    assert not root.timeline.are_parallel(left, later)
    assert sorted([later, right, left]) == [left, right, later]
    assert (branch_of(left), branch_of(right)) == ("0", "1")


def test_started_work_is_parallel_to_its_parent_until_it_is_waited_for():
    root = Branch()
    work = root.start_beside()
    inside, meanwhile = work.tick(), root.tick()
    root.tick(work.key)
    afterwards = root.tick()

    assert root.timeline.are_parallel(inside, meanwhile)
    assert not root.timeline.are_parallel(inside, afterwards)


def test_waiting_for_one_piece_of_work_says_nothing_of_another():
    root = Branch()
    first, second = root.start_beside(), root.start_beside()
    in_first, in_second = first.tick(), second.tick()
    root.tick(first.key)
    afterwards = root.tick()

    assert root.timeline.are_parallel(in_second, afterwards) and root.timeline.are_parallel(in_first, in_second)
    assert not pickle.loads(pickle.dumps(root.timeline)).are_parallel(in_first, afterwards)


def test_waiting_for_a_branch_does_not_wait_for_what_it_left_running():
    root = Branch()
    outer = root.start_beside()
    inside = outer.start_beside().tick()
    root.tick(outer.key)

    assert root.timeline.are_parallel(inside, root.tick())


def test_a_branch_is_current_only_inside_its_block():
    root = Branch()
    with (child := root.child(root.tick())) as _:
        assert current(root) is child
    assert current(root) is root


@given(st.permutations([0, 0, 1, 1, 2, 2]))
def test_keys_do_not_depend_on_which_branch_is_quicker(schedule):
    def keys(order):
        root = Branch()
        branches = [root.start_beside() for _ in range(3)]
        return sorted((branches[number].tick(), number) for number in order)

    assert keys(schedule) == keys(sorted(schedule))
