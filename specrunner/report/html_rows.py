"""The tests and gates of the page, with their addresses and the links between them."""

import hashlib
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from specrunner.report.explanation import without_repeated_changes
from specrunner.report.trace import Detail, Step, Turn, steps_of, turns_by_thread, untimed
from specrunner.result import Result, Run
from specrunner.transcript import Message

ITEMS_AT_EACH_END = 150
_WORST_FIRST = ("invalid", "error", "failed", "tolerated", "not_run", "skipped", "passed")


@dataclass(slots=True)
class Group:
    """The tests under one gate, or with one change to their snapshots. The list can be narrowed to them."""

    id: str
    number: int
    name: str
    lead: "Row"
    """The gate, or the test that shows the change."""
    is_gate: bool
    rows: list["Row"] = field(default_factory=list)

    @property
    def missed(self) -> list["Row"]:
        return [row for row in self.rows if row.result.outcome in ("failed", "error")]


@dataclass
class Row:
    """A test or a gate. `brief` is its result without the changes that an earlier test has shown."""

    id: str
    result: Result
    brief: Result
    steps: Sequence[Step | int] = ()
    untimed: Sequence[Detail] = ()
    groups: list[Group] = field(default_factory=list)

    @property
    def has_news(self) -> bool:
        """Whether it is a failure that no earlier test explains."""
        pairs = zip(self.result.findings, self.brief.findings, strict=True)
        return self.result.is_red and (not self.result.findings or any(whole is brief for whole, brief in pairs))

    @property
    def threads(self) -> dict[str, list[tuple[Turn | None, Message]]]:
        """The messages of each, and the turn that a message begins. A test's only thread has no name."""
        if not (seen := self.result.transcript) or not seen.messages:
            return {}
        threads: dict[str, list[tuple[Turn | None, Message]]] = {}
        for turn in turns_by_thread(seen):
            said = threads.setdefault(turn.thread, [])
            said += [(None if index else turn, message) for index, message in enumerate(turn.messages)]
        return threads or {"": [(None, message) for message in seen.messages]}

    @cached_property
    def timeline_texts(self) -> list[str]:
        steps = (step for step in self.steps if isinstance(step, Step))
        return [each.text for step in steps for each in (*step.details, *step.sent, *step.answer)]

    def text_lengths(self, leave_out: Container[str]) -> Iterator[int]:
        yield len(self.result.output)
        yield from (len(text) for text in self.timeline_texts if text not in leave_out)
        yield from (len(each.text) for each in self.untimed)
        for message in self.result.transcript.messages if self.result.transcript else ():
            yield len(message.content)
            yield from (len(str(call.args)) for call in message.tool_calls)


def rows_of(run: Run) -> tuple[list[Row], list[Row], list[Group]]:
    """The tests and the gates, each with the worst first, and the groups of tests."""
    tests, gates = list(_rows("test", run.tests)), list(_rows("gate", run.gates))
    gate_named = {(row.result.case.file, row.result.case.name): row for row in gates}
    sharers = Counter(change for row in tests for change in {each.change for each in row.result.findings})
    groups: dict[str, Group] = {}

    def join(row: Row, group_id: str, name: str, lead: Row, is_gate: bool) -> None:
        if not (group := groups.get(group_id)):
            group = groups[group_id] = Group(group_id, len(groups), name, lead, is_gate)
            lead.groups += [group] if is_gate else []
        if not group.rows or group.rows[-1] is not row:
            group.rows.append(row)
            row.groups.append(group)

    for row in tests:
        for each in row.result.case.gates:
            if gate := gate_named.get((each.file, each.name)):
                join(row, gate.id, each.name, gate, is_gate=True)
        for finding in row.result.findings:
            if finding.change and sharers[finding.change] > 1:
                join(row, _address("change", finding.change), finding.cause, row, is_gate=False)
    return tests, gates, list(groups.values())


def _rows(kind: str, results: Iterable[Result]) -> Iterator[Row]:
    shown: dict[str, str] = {}
    taken: Counter[str] = Counter()
    for result in sorted(results, key=lambda it: (_WORST_FIRST.index(it.label), not it.is_known_bug)):
        taken[address := _address(kind, result.case.id)] += 1
        address += f"-{taken[address]}" if taken[address] > 1 else ""
        brief, seen = without_repeated_changes(result, shown), result.transcript
        yield Row(address, result, brief, *((steps_of(seen, ITEMS_AT_EACH_END), untimed(seen)) if seen else ()))


def _address(kind: str, name: str) -> str:
    """It is the same in every run, so a link also leads to the test in a later report."""
    return f"{kind}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:10]}"
