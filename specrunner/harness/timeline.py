"""Tells whether one event is certain to come before another, from how the work was started and waited for.

Timing plays no part, so two events that cannot be shown to be in order count as parallel on every run. During a turn,
each get follows the put that it got. `review` then takes back the order that another run could have had otherwise.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import Any, NamedTuple

from specrunner.harness.channel import Channel
from specrunner.harness.keys import Key, branches_around, common_start, strand_of
from specrunner.harness.rivals import Rivals, rounds_of
from specrunner.harness.vector_clocks import VectorClocks
from specrunner.harness.workers import Worker


class _Job(NamedTuple):
    """An item that a branch took from a channel. Jobs of one `round` could have been done in another order."""

    get: Key
    put: Key
    round: int


class Timeline:
    """A test's events, and what its threads and tasks have told each other."""

    def __init__(self) -> None:
        self._events: list[Key] = []
        self._causes: dict[Key, tuple[Key, ...]] = {}
        self._clocks = VectorClocks(self._events, self._causes)
        self._channels: dict[int, Channel] = {}
        self._workers: dict[Key, Worker] = {}
        self._jobs: dict[Key, list[list[_Job]]] = {}
        """For each branch, the jobs from each channel that could have gone another way."""
        self._with_unseen_jobs: set[Key] = set()

    def __getstate__(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in ("_events", "_causes", "_jobs", "_with_unseen_jobs")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _channels={}, _workers={}, _clocks=VectorClocks(state["_events"], state["_causes"]))

    def add(self, event: Key, causes: tuple[Key, ...]) -> None:
        if causes:
            self._causes[event] = causes
        self._events.append(event)

    def started(self, branch: Key, worker: Worker) -> None:
        self._workers[branch] = worker

    def channel(self, owner: object) -> Channel:
        return self._channels.get(id(owner)) or self._channels.setdefault(id(owner), Channel(owner))

    def are_parallel(self, earlier: Key, later: Key) -> bool:
        """`earlier` is the event that did come first."""
        return not self._clocks.is_before(earlier, later) or self._is_by_chance(earlier, later)

    def _is_by_chance(self, earlier: Key, later: Key) -> bool:
        """Whether the two are in order only because one branch happened to do two jobs that way round."""
        return self._has_doubts and any(
            branch in self._with_unseen_jobs
            or any(self._could_swap(jobs, earlier, later) for jobs in self._jobs.get(branch, ()))
            for branch in branches_around(common_start(earlier, later))
        )

    def _could_swap(self, jobs: list[_Job], earlier: Key, later: Key) -> bool:
        first, second = (bisect_right(jobs, event, key=lambda job: job.get) - 1 for event in (earlier, later))
        is_same_round = 0 <= first < second and jobs[first].round == jobs[second].round
        return is_same_round and not self._clocks.is_before(earlier, jobs[second].put)

    @property
    def _has_doubts(self) -> bool:
        return bool(self._jobs or self._with_unseen_jobs)

    def review(self) -> bool:
        """After a turn, when every rival has shown itself. It tells whether any order may have been taken back."""
        has_changed = False
        # Less order can mix more puts, which leaves less order again.
        while causes := self._review_channels():
            self._causes.update(causes)
            self._clocks, has_changed = VectorClocks(self._events, self._causes), True
        return has_changed or self._has_doubts

    def _review_channels(self) -> dict[Key, tuple[Key, ...]]:
        """Note the jobs that could have gone another way. It gives new causes for the gets that need them."""
        channels = list(self._channels.values())
        rivals = Rivals(self._clocks, self._workers.copy(), channels)
        self._jobs, self._with_unseen_jobs = {}, rivals.with_unseen_jobs
        shared = {channel: rivals.at(channel) for channel in channels if channel.gets}
        for channel, branches in shared.items():
            gets = channel.gets.copy().items() if branches else ()
            self._note_jobs(
                (branch, _Job(get, put, 0))
                for get, put in gets
                for branch in branches_around(get)
                if branch in branches
            )
        reviews = (self._review_gets(each, each.is_anonymous and bool(branches)) for each, branches in shared.items())
        return dict(chain.from_iterable(reviews))

    def _review_gets(self, channel: Channel, are_blind: bool) -> Iterator[tuple[Key, tuple[Key, ...]]]:
        """Of puts that could have come in any order, a strand is sure to follow one only when it has got them all.

        Rivals for items that are all alike `are_blind`: each is sure of the first round at most.
        """
        gets = channel.gets.copy()
        rounds = rounds_of(channel.puts.copy(), lambda first, second: not self.are_parallel(first, second))
        round_of = {put: number for number, puts in enumerate(rounds) for put in puts}
        jobs = [_Job(get, put, round_of[put]) for get, put in gets.items()]
        self._note_jobs((strand_of(job.get), job) for job in jobs if len(rounds[job.round]) > 1)
        got: dict[tuple[Key, int], set[Key]] = defaultdict(set)
        for job in jobs:
            (so_far := got[strand_of(job.get), job.round]).add(job.put)
            puts = rounds[0 if are_blind else job.round]
            sure = tuple(puts) if len(so_far) == len(puts) else ()
            # What has been taken back stays so, or the review might never end.
            if self._causes[job.get] not in (sure, ()):
                yield job.get, sure

    def _note_jobs(self, jobs: Iterable[tuple[Key, _Job]]) -> None:
        """Those of one channel, each with its branch."""
        for branch, own in groupby(sorted(jobs), key=lambda each: each[0]):
            self._jobs.setdefault(branch, []).append([job for _, job in own])
