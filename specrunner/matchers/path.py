"""PATH: which tools or nodes, how often and in what order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator

from specrunner.matchers.call import Call, Named, RunCall
from specrunner.matchers.count import Count
from specrunner.matchers.model import NonEmpty, about, refuse
from specrunner.matchers.pairing import pair_up
from specrunner.matchers.shortlist import Shortlist
from specrunner.phrasing import counted, listed, shorten
from specrunner.result import Finding
from specrunner.tree import KEY, KeyPath


class Path(NonEmpty):
    modifiers = ("mode",)
    list_means: ClassVar[str]
    verb: ClassVar[str]
    mode: Literal["strict", "unordered", "in_order", "superset", "subset"] = about(
        "strict: the same, in order. unordered: the same, in any order. in_order: these in order, others allowed "
        "between. superset: at least these. subset: nothing but these, however often.",
        "strict",
    )
    counts: dict[str, Count] | None = about("How often each name occurs.", min_length=1)

    @property
    def steps(self) -> Sequence[Named] | None:
        return getattr(self, self.list_means)  # type: ignore[no-any-return]

    @property
    def banned(self) -> Sequence[Named]:
        return getattr(self, "never", None) or ()

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if self.steps is None and "mode" in self.model_fields_set:
            refuse(f"mode has no {self.list_means} to apply to", "mode")
        if self.steps == [] and self.mode in ("in_order", "superset"):
            refuse(f"an empty list always passes under {self.mode}", self.list_means, hint="For none at all, write [].")
        return self

    def names(self) -> Iterator[tuple[str, KeyPath]]:
        for key, patterns in ((self.list_means, self.steps or ()), ("never", self.banned)):
            yield from ((pattern.name, (key, index, "name")) for index, pattern in enumerate(patterns))
        yield from ((name, ("counts", name, KEY)) for name in self.counts or ())

    def findings(self, actual: Sequence[Any]) -> Iterator[Finding]:
        if self.steps is not None and (finding := getattr(self, f"_{self.mode}")(self.steps, actual)):
            expected = f"{listed(map(str, self.steps))} ({self.mode})"
            yield finding if finding.actual else replace(finding, expected=expected, actual=self._shown(actual))
        if self.banned or self.counts:
            yield from self._limits(actual)

    def _limits(self, actual: Sequence[Any]) -> Iterator[Finding]:
        shortlist, shown = Shortlist(actual), cache(lambda: self._shown(actual))
        for index, pattern in enumerate(self.banned):
            if (hit := next(shortlist.fitting(pattern), None)) is not None:
                cause = f"{shorten(str(actual[hit]))} was {self.verb}, and never should be"
                yield Finding(cause, ("never", index), f"never {pattern}", shown())
        times = Counter(each.name for each in actual)
        for name, count in (self.counts or {}).items():
            if not count.holds(times[name]):
                cause = f"{name} was {self.verb} {counted(times[name], 'time')}, not {count}"
                yield Finding(cause, ("counts", name), str(count), shown())

    def _shown(self, actual: Sequence[Any]) -> str:
        detailed = any(len(step.model_fields_set) > 1 for step in (*(self.steps or ()), *self.banned))
        return listed(shorten(str(each), 200) if detailed else each.name for each in actual)

    def _strict(self, steps: Sequence[Named], actual: Sequence[Any]) -> Finding | None:
        pairs = zip(steps, actual, strict=False)
        index = next((i for i, (step, each) in enumerate(pairs) if not step.fits(each)), None)
        if index is None and len(steps) == len(actual):
            return None
        if index is None and len(actual) > len(steps):
            return self._unexpected(actual[len(steps)], steps)
        if index is None:
            return self._missing(len(actual), steps, actual, ())
        if steps[index].name == actual[index].name or all(each.name != steps[index].name for each in actual):
            return self._missing(index, steps, actual, actual[index:])
        cause = f"step {index + 1} is {actual[index].name}, not {steps[index].name}"
        return Finding(cause, (self.list_means, index))

    def _unordered(self, steps: Sequence[Named], actual: Sequence[Any]) -> Finding | None:
        return self._superset(steps, actual, exactly=True)

    def _superset(self, steps: Sequence[Named], actual: Sequence[Any], exactly: bool = False) -> Finding | None:
        owner = pair_up(steps, actual, Named.fits, Shortlist(actual))
        spare = [each for index, each in enumerate(actual) if index not in owner]
        if unplaced := set(range(len(steps))).difference(owner.values()):
            return self._missing(min(unplaced), steps, actual, spare)
        return self._unexpected(spare[0], steps) if exactly and spare else None

    def _in_order(self, steps: Sequence[Named], actual: Sequence[Any]) -> Finding | None:
        position = 0
        for index, step in enumerate(steps):
            found = next((i for i in range(position, len(actual)) if step.fits(actual[i])), None)
            if found is None and any(map(step.fits, actual)):
                cause = f"{step.name} was not {self.verb} after {steps[index - 1].name}"
                return Finding(cause, (self.list_means, index))
            if found is None:
                return self._missing(index, steps, actual, actual[position:])
            position = found + 1
        return None

    def _subset(self, steps: Sequence[Named], actual: Sequence[Any]) -> Finding | None:
        shortlist, outside = Shortlist(actual), set(range(len(actual)))
        for step in steps:
            outside -= {index for index in outside.intersection(shortlist(step)) if step.fits(actual[index])}
        if not outside:
            return None
        cause = f"{shorten(str(actual[min(outside)]))} was {self.verb}, and is not in the list"
        return Finding(cause, (self.list_means,))

    def _missing(self, index: int, steps: Sequence[Named], actual: Sequence[Any], spare: Sequence[Any]) -> Finding:
        step = steps[index]
        namesake = next((each for each in spare if each.name == step.name), None)
        if namesake and (miss := step.detail_miss(namesake)):
            return miss.finding(step.name, self.list_means, index)
        times = [each.name for each in actual].count(step.name)
        how = f"{self.verb} only {counted(times, 'time')}" if times else f"never {self.verb}"
        return Finding(f"{step.name} was {how}", (self.list_means, index))

    def _unexpected(self, extra: Any, steps: Sequence[Named]) -> Finding:
        how = "more often than listed" if any(step.name == extra.name for step in steps) else "but is not listed"
        return Finding(f"{shorten(str(extra))} was {self.verb} {how}", (self.list_means,))


class CallPath(Path):
    """A list of calls, which is strict, or a mapping."""

    list_means = "tools"
    verb = "called"
    tools: list[Call] | None = about("The calls, read as mode says.")
    never: list[Call] | None = about("Calls that must not happen.", min_length=1)


class RunPath(Path):
    """A list of tool runs, which is strict, or a mapping."""

    list_means = "tools"
    verb = "run"
    tools: list[RunCall] | None = about("The runs, read as mode says.")
    never: list[RunCall] | None = about("Runs that must not happen.", min_length=1)


class NodePath(Path):
    """A list of node names, which is strict, or a mapping."""

    list_means = "path"
    verb = "visited"
    path: list[Named] | None = about("The nodes, read as mode says.")
    never: list[Named] | None = about("Nodes that must not run.", min_length=1)
