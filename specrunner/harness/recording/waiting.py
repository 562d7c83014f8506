"""The recorded requests that this run has not yet made."""

import re
import threading
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from specrunner.harness.keys import Key
from specrunner.harness.ordering import branch_of
from specrunner.harness.recording import masks
from specrunner.harness.recording.normalizer import Normalizer, Parts, any_of
from specrunner.phrasing import as_json
from specrunner.result import Finding

Comparable = Callable[[int, Parts], tuple[Parts, Parts]]
"""Given a recorded request by its index, and this run's, it gives what is to be compared of each."""


class Taken(NamedTuple):
    """The recorded request that fits, with what this run has in place of its ids and secrets."""

    number: int
    renamed: dict[str, str]

    def as_for_this_run(self, answer: Any) -> Any:
        """Plain data, as a model or a service would have given it had it been sent this run's ids."""
        if not self.renamed:
            return answer
        pattern = re.compile(any_of(self.renamed))
        return masks.each_text(answer, lambda text: pattern.sub(lambda found: self.renamed[found[0]], text))


class Difference(NamedTuple):
    """How a request differs from a recorded one."""

    labels: list[str]
    then: Parts
    now: Parts

    def finding(self, cause: str) -> Finding:
        """It shows only what differs, as a prompt and its tools can run to pages."""
        then, now = ([parts[label] for label in self.labels if label in parts] for parts in (self.then, self.now))
        old, new = ("\n".join(line for line in a if line not in b) for a, b in ((then, now), (now, then)))
        return Finding(f"the recording is out of date: {cause}", (), as_json(old), as_json(new))


class Waiting:
    """Each answers one request. Of several that fit, that of the same branch comes first, and then the earliest."""

    def __init__(self, requests: list[tuple[Parts, str | None]], normalizer: Normalizer, compared: Comparable) -> None:
        self._normalizer, self._compared, self._lock = normalizer, compared, threading.Lock()
        self.left = {index: (normalizer.key(parts), branch) for index, (parts, branch) in enumerate(requests)}

    def take(self, parts: Parts, order: Key) -> Taken | None:
        key, branches = self._normalizer.key(parts), (None, branch_of(order))
        with self._lock:
            for index in sorted(self.left, key=lambda i: (self.left[i][0] != key, self.left[i][1] not in branches)):
                (then, now), renamed = self._compared(index, parts), dict(self._normalizer.bound)
                if then.keys() == now.keys() and not any(self._normalizer.differences(then, now, renamed)):
                    # What another branch sent may only look the same, and have had other ids.
                    if self.left.pop(index)[1] in branches:
                        self._normalizer.bind(renamed)
                    return Taken(index, renamed)
        return None

    def closest(self, parts: Parts, among: Iterable[int]) -> Difference | None:
        def difference(index: int) -> Difference:
            then, now = self._compared(index, parts)
            return Difference(list(self._normalizer.differences(then, now, dict(self._normalizer.bound))), then, now)

        return min(map(difference, among), key=lambda each: len(each.labels), default=None)
