"""The timeline against a plain search, and the order that queues leave or take back."""

import itertools
import pickle
import random

import pytest

from specrunner.harness.ordering import Branch


class Run:
    """Random work, with every event's whole past kept as a set."""

    def __init__(self, seed):
        self.random, self.root = random.Random(seed), Branch()
        self.before, self.known = {}, {self.root: set()}
        self.running, self.ended = [self.root], []

    def note(self, branch, key, *pasts):
        self.before[key] = self.known[branch].union(*pasts)
        self.known[branch] = self.before[key] | {key}
        return key

    def step(self, branch, depth=0):
        kind = self.random.choice(["event", "start", "hear", "hear", "join", "nodes"])
        if kind == "start":
            fork = self.note(branch, branch.tick())
            self.running.append(child := branch.start_beside())
            self.note(branch, child.key[:-1], {fork})
            self.known[child] = self.known[branch]
        elif kind == "hear" and self.before:
            sent = self.random.choice(list(self.before))
            self.note(branch, branch.tick(sent), self.before[sent], {sent})
        elif kind == "join" and self.ended:
            other = self.random.choice(self.ended)
            self.note(branch, branch.tick(other.key), self.known[other])
        elif kind == "nodes" and depth < 2:
            fork = self.note(branch, branch.tick())
            nodes = [branch.child(fork, (0, number)) for number in range(self.random.randint(1, 3))]
            self.known.update(dict.fromkeys(nodes, self.known[branch]))
            for node in self.random.choices(nodes, k=4):
                self.step(node, depth + 1)
            self.known[branch] = set().union(*map(self.known.get, nodes))
        else:
            self.note(branch, branch.tick())

    def play(self, steps):
        for _ in range(steps):
            self.step(branch := self.random.choice(self.running))
            if branch is not self.root and self.random.random() < 0.2:
                self.running.remove(branch)
                self.ended.append(branch)


@pytest.mark.parametrize("seed", range(40))
def test_events_are_in_order_exactly_when_a_path_leads_from_one_to_the_other(seed):
    run = Run(seed)
    # Twice, as clocks are added to those that have been worked out.
    for _ in range(2):
        run.play(15)
        pairs = list(itertools.permutations(run.before, 2))
        in_order = {pair for pair in pairs if not run.root.timeline.are_parallel(*pair)}

        assert in_order == {(earlier, later) for earlier, later in pairs if earlier in run.before[later]}


class Queue:
    def __init__(self, root):
        self.channel, self.items = root.timeline.channel(self), []

    def put(self, branch):
        self.items.append(item := object())
        self.channel.put(branch.tick(), item)

    def get(self, branch):
        """It gives an event of the job."""
        self.channel.takers.add(branch.key)
        self.channel.took(branch.receive(self.channel, self.channel.put_of(item := self.items.pop(0))), item)
        return branch.tick()


def are_parallel(root, *events):
    root.timeline.review()
    return pickle.loads(pickle.dumps(root.timeline)).are_parallel(*events)


def test_a_queue_orders_what_came_before_the_put_and_nothing_after_it():
    root = Branch()
    work, queue = root.start_beside(), Queue(root)
    before = work.tick()
    queue.put(work)
    after, got = work.tick(), queue.get(root)

    assert [are_parallel(root, each, got) for each in (before, after)] == [False, True]


def test_with_two_producers_only_the_last_get_is_after_both():
    root = Branch()
    producers, queue = [root.start_beside(), root.start_beside()], Queue(root)
    first = producers[0].tick()
    queue.put(producers[0])
    got_one = queue.get(root)
    assert not are_parallel(root, first, got_one)

    queue.put(producers[1])
    assert [are_parallel(root, first, each) for each in (got_one, queue.get(root))] == [True, False]


def test_order_that_is_taken_back_at_one_queue_is_taken_back_at_the_next():
    root = Branch()
    first, rival, relay = (root.start_beside() for _ in range(3))
    inbox, outbox = Queue(root), Queue(root)
    event = first.tick()
    outbox.put(first)
    inbox.put(first)
    inbox.get(relay)
    outbox.put(relay)
    got = outbox.get(root)
    assert not are_parallel(root, event, got)

    inbox.put(rival)
    assert are_parallel(root, event, got)


@pytest.mark.parametrize("waits_for_the_first", [False, True])
def test_two_jobs_of_a_worker_with_a_rival_are_in_order_only_if_the_second_is_given_after_the_first(
    waits_for_the_first,
):
    root = Branch()
    worker, rival, queue = root.start_beside(), root.start_beside(), Queue(root)
    queue.channel.takers.add(rival.key)
    rival.tick()
    queue.put(root)
    first = queue.get(worker)
    root.tick(*[first] * waits_for_the_first)
    queue.put(root)

    assert are_parallel(root, first, queue.get(worker)) is not waits_for_the_first


def awaits_tasks_in_turn(root):
    (task := root.start_beside()).tick()
    root.tick(task.key)


def hears_from_tasks_that_it_never_awaits(root):
    root.tick(root.start_beside().tick())


def runs_nodes_with_tools(root):
    fork = root.tick()
    for node in (root.child(fork, (0, number)) for number in range(2)):
        for _ in range(2):
            node.child(node.tick()).tick()


@pytest.mark.parametrize("work", [awaits_tasks_in_turn, hears_from_tasks_that_it_never_awaits, runs_nodes_with_tools])
def test_clocks_do_not_grow_with_work_that_is_done_in_turn(work):
    root = Branch()
    beside = root.start_beside().tick()
    for _ in range(300):
        work(root)

    assert root.timeline.are_parallel(beside, root.tick())
    assert len(root.timeline._clocks._ends) < 10
