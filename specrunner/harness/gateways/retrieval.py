"""Every search of a vector store or a retriever passes through here."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, Self

from specrunner.failures import PrebuiltIndex
from specrunner.harness import errors, session
from specrunner.harness.entries import Entry
from specrunner.harness.event_log import StopTest
from specrunner.phrasing import flow_yaml, shorten
from specrunner.result import Finding
from specrunner.spec.world import MockDocument, RetrieverMock
from specrunner.transcript import FoundDocument, HttpRequest, Retrieval

_MADE_UP = "This test has only made-up vectors, which would find any document there"
_current: ContextVar["RunningSearch | None"] = ContextVar("search", default=None)


def note_embedded(texts: list[str], vectors: list[list[float]]) -> None:
    if not (running := session.running):
        return
    if len(texts) == 1:
        running.embedded.add_query(texts[0], vectors[0])
    if (search := _current.get()) and search.is_of_a_store:
        search.has_embedded = True
    else:
        running.embedded.add_documents(texts)


def text_of(vector: list[float]) -> str | None:
    """For a search that is given a vector in place of a query."""
    return session.current().embedded.text_of(vector)


def is_in_a_store() -> bool:
    """A store's methods call each other, and that is still one search."""
    return bool((search := _current.get()) and search.is_of_a_store)


def refuse_made_up_query(store: str) -> None:
    """For a search that cannot be followed, of an index that was read from a file."""
    running = session.running
    if running and not (running.plan.live or is_in_a_store()) and running.embedded.are_only_queries:
        cause = f"the agent searched a {store} index that was built earlier. {_MADE_UP}"
        hint = "Mock the function that makes the search, under tool_mocks."
        running.log.stop(Finding(cause, hint=hint, frames=errors.current_frames()))


class RunningSearch:
    """One search, for the length of a `with` block. One that leads to others is left out of the transcript.

    Inside the block, call `mock` if `has_mocks` and it is the innermost. Hand what was found to `returned`.
    """

    def __init__(self, search: Retrieval, is_of_a_store: bool, has_embedded: bool = False) -> None:
        self._session, self._search = session.current(), search
        self.is_of_a_store, self.has_embedded = is_of_a_store, has_embedded
        self.has_mocks = bool(self._session.plan.retriever_mocks)
        self._is_innermost = True

    def __enter__(self) -> Self:
        log = self._session.log
        if outer := _current.get():
            outer._is_innermost = False
        log.announce(f"while searching {shorten(str(self._search), 200)}")
        self._token, self._key = _current.set(self), session.current_branch().tick()
        self._start, self._events_before = log.now(), len(log.events)
        return self

    def mock(self) -> list[MockDocument]:
        if (entry := self._entry()).value.delay:
            time.sleep(entry.value.delay)
        return self._answer(entry)

    async def mock_async(self) -> list[MockDocument]:
        if (entry := self._entry()).value.delay:
            await asyncio.sleep(entry.value.delay)
        return self._answer(entry)

    def _entry(self) -> Entry[RetrieverMock]:
        self._search = replace(self._search, mocked=True)
        return self._session.retriever_mocks.answer(self._search, self._key)

    def _answer(self, entry: Entry[RetrieverMock]) -> list[MockDocument]:
        if entry.value.error:
            raise errors.build(entry.value.error, entry.at, self._session.log)
        # No store gives more than it is asked for.
        return (entry.value.returns or [])[: self._search.k]

    def returned(self, found: Sequence[FoundDocument]) -> None:
        self._search = replace(self._search, found=tuple(found))

    def require_own_index(self, any_document: Callable[[], Sequence[FoundDocument]]) -> None:
        """A made-up vector means nothing to real ones. `any_document` searches with no filter or threshold."""
        running, search = self._session, self._search
        if self.has_mocks or running.plan.live or not self.has_embedded:
            return
        is_remote = any(isinstance(event, HttpRequest) for _, event in running.log.events[self._events_before :])
        if is_remote and not running.uses_real_service:
            return
        try:
            found = search.found or (() if is_remote else any_document())
        except Exception:
            # Its vectors have another size.
            foreign = FoundDocument("") if running.embedded.is_empty else None
        else:
            foreign = next((each for each in found if not running.embedded.has_document(each.content)), None)
        if foreign:
            self._refuse(foreign)

    def _refuse(self, example: FoundDocument) -> None:
        document: dict[str, Any] = {"content": "...", **({"metadata": example.metadata} if example.metadata else {})}
        cause = f"the search {shorten(str(self._search), 200)} went to an index that was built earlier. {_MADE_UP}"
        mock = flow_yaml({"returns": [document]})
        hint = f"Add this to the test, with the documents that you want: retriever_mocks: [{mock}]"
        self._session.log.stop(PrebuiltIndex(cause, hint=hint, frames=errors.current_frames(), example=example))

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        _current.reset(self._token)
        log = self._session.log
        log.announce("")
        if self._is_innermost and not isinstance(error, StopTest):
            said = None if error is None else f"{type(error).__name__}: {error}"
            log.events.append((self._key, replace(self._search, error=said, start=self._start, end=log.now())))
            self._session.has_seen_a_search = True
