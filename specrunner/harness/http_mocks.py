"""Decides what becomes of each HTTP request: a mock answers it, it goes out, or it fails the test."""

from collections.abc import Iterator

from specrunner.harness import lanes
from specrunner.harness.dispenser import Dispenser, Entry
from specrunner.harness.ledger import Ledger
from specrunner.harness.tool_mocks import unused_entries
from specrunner.masking import SECRET_NAME
from specrunner.phrasing import flow_yaml, shorten
from specrunner.result import Finding
from specrunner.spec.world import HttpMock
from specrunner.transcript import HttpRequest


class HttpMocks:
    def __init__(self, typed: list[HttpMock], recorded: list[HttpMock], ledger: Ledger) -> None:
        self._ledger = ledger
        self._typed = Dispenser(Entry(mock, ("http_mocks", index), mock.times) for index, mock in enumerate(typed))
        self._recorded = Dispenser(Entry(mock, (), mock.times) for mock in recorded)

    def answer(self, request: HttpRequest, key: lanes.Key) -> HttpMock | None:
        taken = self._typed.take(key, request, lambda mock: mock.fits(request))
        if taken.rival:
            cause = "parallel requests compete for this mock, so a race would decide which gets it"
            self._ledger.halt(Finding(cause, taken.rival[0].at, hint="Tell the mocks apart by url, query or body."))
        entry = taken.entry or self._recorded.take((), request, lambda mock: mock.fits(request)).entry
        return entry and entry.value

    def could_answer(self, request: HttpRequest) -> bool:
        return any(entry.value.fits(request) for entry in self._typed.entries)

    def unused(self) -> Iterator[Finding]:
        return unused_entries(self._typed, "this HTTP mock")


def unmocked(request: HttpRequest) -> Finding:
    query = {name: values[0] for name, values in request.query.items() if not SECRET_NAME.search(name)}
    mock = {"method": request.method, "url": request.url, **({"query": query} if query else {}), "json": {}}
    cause = f"the agent made a request that no mock answers: {shorten(f'{request.method} {request.url}', 200)}"
    return Finding(cause, hint=f"Add this to the test, with the answer that you want: http_mocks: [{flow_yaml(mock)}]")
