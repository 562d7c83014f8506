"""Answers searches of vector stores and retrievers."""

from collections.abc import Iterator

from specrunner.harness.entries import Entries, Entry
from specrunner.harness.event_log import EventLog
from specrunner.harness.keys import Key
from specrunner.phrasing import flow_yaml, shorten
from specrunner.result import Finding
from specrunner.spec.world import RetrieverMock
from specrunner.transcript import Retrieval
from specrunner.tree import KEY


class RetrieverMocks:
    """The retriever mocks of one test."""

    def __init__(self, mocks: list[RetrieverMock], log: EventLog) -> None:
        self._log = log
        entries = (Entry(mock, ("retriever_mocks", index), mock.times) for index, mock in enumerate(mocks))
        self.entries = Entries(entries, log, _race)

    def answer(self, search: Retrieval, order: Key) -> Entry[RetrieverMock]:
        taken = self.entries.take(order, search, lambda mock: not (mock.when and any(mock.when.misses(search))))
        if taken.entry is None:
            cause = f"the search {shorten(str(search), 200)} fits no unused entry of retriever_mocks"
            hint = f"With mocks, no search runs for real. Add an entry: - {{{_when(search)}, returns: [...]}}"
            self._log.stop(Finding(cause, ("retriever_mocks", KEY), hint=hint))
        return taken.entry

    def unused(self) -> Iterator[Finding]:
        return self.entries.unused("this retriever mock")


def _when(search: Retrieval) -> str:
    return f"when: {{query: {shorten(flow_yaml(search.query or '...'), 200)}}}"


def _race(entry: Entry[RetrieverMock], other: object, search: Retrieval) -> Finding:
    cause = "parallel searches compete for this entry, so a race would decide which gets it"
    return Finding(cause, entry.at, hint=f"Give each entry a when, such as {_when(search)}")
