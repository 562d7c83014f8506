"""Finds the branches whose jobs another branch could have taken."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable

from specrunner.harness.channel import Channel
from specrunner.harness.keys import Key, branches_around, strand_of
from specrunner.harness.vector_clocks import VectorClocks
from specrunner.harness.workers import Worker, is_queue


class Rivals:
    """Those of a test so far."""

    def __init__(self, clocks: VectorClocks, workers: dict[Key, Worker], channels: list[Channel]) -> None:
        self._clocks = clocks
        self._takers = {id(channel.owner): channel.takers.copy() for channel in channels}
        self.with_unseen_jobs: set[Key] = set()
        """The strands that share a list of jobs, or the like, with a twin."""
        self._add_twins(workers)

    def _add_twins(self, workers: dict[Key, Worker]) -> None:
        fed = {strand_of(taker) for takers in self._takers.values() for taker in takers}
        twins: dict[Hashable, set[Key]] = defaultdict(set)
        for branch, worker in workers.items():
            for trait in (worker.call, *worker.sources):
                twins[trait].add(branch)
        # Twins that were given nothing of their own take their jobs from somewhere.
        for call in {worker.call for worker in workers.values()}:
            self.with_unseen_jobs |= self._overlapping(twins[call] - fed)
        for trait, source in dict(each for worker in workers.values() for each in worker.sources_in_use()).items():
            if not is_queue(source):
                self.with_unseen_jobs |= self._overlapping(twins[trait])
            elif twins[trait] & self._takers.get(id(source), set()):
                # A twin may have come too late to ask any queue for anything.
                self._takers[id(source)] |= twins[trait] - fed

    def at(self, channel: Channel) -> set[Key]:
        """The branches that ask it for items beside another: strands that overlap, and nodes of the same step."""
        takers = self._takers[id(channel.owner)]
        strands = set(map(strand_of, takers))
        inner = {branch for taker in takers for branch in branches_around(taker)} - strands
        forks = Counter(branch[:-1] for branch in inner)
        return self._overlapping(strands) | {branch for branch in inner if forks[branch[:-1]] > 1}

    def _overlapping(self, strands: Iterable[Key]) -> set[Key]:
        def ends_before(first: Key, second: Key) -> bool:
            return all(self._clocks.is_before(last, second[:-1]) for last in self._clocks.last_events(first))

        return {strand for group in rounds_of(sorted(strands), ends_before) if len(group) > 1 for strand in group}


def rounds_of(keys: list[Key], is_before: Callable[[Key, Key], bool]) -> list[list[Key]]:
    """The smallest groups of neighbours that cannot mix: all of one round come before all of the next."""
    starts: list[int] = []
    # For each round, the last event of each branch, which stands for the branch's others.
    lasts: list[dict[Key, Key]] = []
    for start, key in enumerate(keys):
        joined = {key[:-1] if len(key) % 2 else key: key}
        while lasts and not all(is_before(each, key) for each in reversed(lasts[-1].values())):
            lasts[-1].update(joined)
            start, joined = starts.pop(), lasts.pop()
        starts.append(start)
        lasts.append(joined)
    return [keys[start:end] for start, end in zip(starts, [*starts[1:], len(keys)], strict=False)]
