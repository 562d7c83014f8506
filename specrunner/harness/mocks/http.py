"""Answers HTTP requests from a test's mocks, and says which mock to write for a request that has none."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from specrunner.failures import NetworkAttempt
from specrunner.harness.entries import Entries, Entry
from specrunner.harness.event_log import EventLog
from specrunner.harness.keys import Key
from specrunner.harness.recording.requests import as_pattern
from specrunner.harness.secrets import learn_from_message
from specrunner.masking import MASK, learn_within
from specrunner.matchers.values import settle
from specrunner.phrasing import flow_yaml, shorten
from specrunner.result import Finding
from specrunner.spec.world import HttpMock
from specrunner.transcript import HttpRequest


class HttpMocks:
    """The HTTP mocks of one test."""

    def __init__(self, mocks: list[HttpMock], log: EventLog) -> None:
        self._log = log
        entries = (Entry(mock, ("http_mocks", index), mock.times) for index, mock in enumerate(mocks))
        self.entries = Entries(entries, log, _race)

    def answer(self, request: HttpRequest, key: Key) -> HttpMock | None:
        """A mock that is spent does not hand its address back to the real service."""
        taken = self.entries.take(key, request, lambda each: each.fits(request))
        if taken.entry:
            mock = taken.entry.value
            learn_from_message(mock.header_pairs, mock.text or "")
            learn_within(settle(mock.json_))
            return mock
        for spent in reversed(self.entries.entries):
            if spent.value.fits(request):
                cause = f"the agent made a request whose mock is spent: {_named(request)}"
                self._log.stop(Finding(cause, (*spent.at, "times"), hint=f"Raise times. Or: {_to_paste(request)}"))
        return None

    def near_miss(self, request: HttpRequest) -> Finding | None:
        """Why the first mock for this address did not answer."""
        for entry in self.entries.entries:
            if entry.value.addresses(request) and (miss := entry.value.detail_miss(request)):
                is_body = miss.at[0] == "body"
                hint = "body is what the request must have. The answer goes under json or text." if is_body else ""
                return replace(miss.finding("the request", *entry.at), hint=hint).under(lead="this mock does not fit: ")
        return None

    def unused(self) -> Iterator[Finding]:
        return self.entries.unused("this HTTP mock")


def _race(entry: Entry[HttpMock], *callers: object) -> Finding:
    cause = "parallel requests compete for this mock, so a race would decide which gets it"
    return Finding(cause, entry.at, hint="Tell the mocks apart by url, query or body.")


def unmocked(request: HttpRequest) -> Finding:
    return NetworkAttempt(f"the agent made a request that no mock answers: {_named(request)}", hint=_to_paste(request))


def _named(request: HttpRequest) -> str:
    return shorten(f"{request.method} {request.url}", 200)


def _to_paste(request: HttpRequest) -> str:
    mock: dict[str, Any] = as_pattern(request)
    # A reader must be able to paste it as it is: no mask, and nothing that a spec would fill in.
    query = {
        name: value
        for name, value in mock.pop("query", {}).items()
        if MASK not in str(value) and "{" not in f"{name}{value}"
    }
    mock = {"method": mock["method"], "url": mock["url"].replace("{", "*"), **({"query": query} if query else {})}
    return f"Add this to the test, with the answer that you want: http_mocks: [{flow_yaml(mock | {'json': {}})}]"
