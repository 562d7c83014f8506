"""Every run of a tool passes through here."""

import asyncio
import time
from typing import Any, Self

from specrunner.harness import errors, session
from specrunner.harness.entries import Entry
from specrunner.harness.event_log import StopTest
from specrunner.harness.mutation import FAULT, GARBLED
from specrunner.harness.plain_data import to_data, to_text
from specrunner.phrasing import call_text, shorten
from specrunner.spec.world import ToolMock
from specrunner.transcript import ParsedToolRun, ToolRun


class RunningTool:
    """One run of a tool, for the length of a `with` block. An adapter overrides the last two methods.

    Inside the block, call `mock` if `is_replaced` and else the tool's own code, and hand the output to `returned`.
    """

    def __init__(self, name: str, args: Any, mock_key: str | None = None, source: object = None) -> None:
        """`source` is the tool's object or function, which tells it from a wrapper of the same name."""
        self._session = running = session.current()
        self.name, self._args, self._outer = name, to_data(args), session.current_branch()
        self._mock_key = mock_key or running.tool_mocks.key_of_tool.get(name)
        # Inside a tool, only what a model there asked for counts. The rest are that tool's helpers.
        self._counts = self._outer.asked_in_tool is None or name in self._outer.asked_in_tool
        mutation = running.options.mutation
        self._mutation = mutation.kind if mutation and mutation.target == name and self._counts else None
        self.is_replaced = self._mock_key is not None or self._mutation == "raise_in_tool"
        self.output: Any = None
        self.parsed = self._args
        """The arguments as the tool's own code receives them, as plain data."""
        self._sources = {id(source)}
        self._wrapper = self._wrapper_of(source)

    def _wrapper_of(self, source: object) -> "RunningTool | None":
        """A wrapper, such as one that asks for approval, takes the name of its tool. The two are one run.

        A tool that calls itself, or that its wrapper calls again, is another run.
        """
        if self._counts or self._outer.tool != self.name:
            return None
        key, runs = self._outer.key, self._session.running_tools
        around: RunningTool | None = next(filter(None, (runs.get(key[:end]) for end in range(len(key), 0, -1))), None)
        if around is None or id(source) in around._sources:
            return None
        around._sources.add(id(source))
        self._sources = around._sources
        return around

    def __enter__(self) -> Self:
        log = self._session.log
        log.known_tools[self.name] = None
        log.announce(f"while running {shorten(call_text(self.name, self._args), 200)}")
        self._key, self._start = self._outer.tick(), log.now()
        self._branch = self._outer.child(self._key)
        self._branch.tool, self._branch.asked_in_tool = self.name, set()
        self._branch.__enter__()
        self._session.running_tools[self._key] = self
        return self

    def mock(self) -> ToolMock:
        """The entry that answers, after its delay. One with an error raises it."""
        if (entry := self._entry()).value.delay:
            time.sleep(entry.value.delay)
        return self._answer(entry)

    async def mock_async(self) -> ToolMock:
        if (entry := self._entry()).value.delay:
            await asyncio.sleep(entry.value.delay)
        return self._answer(entry)

    def _entry(self) -> Entry[ToolMock]:
        if self._mutation == "raise_in_tool" or self._mock_key is None:
            raise RuntimeError(FAULT)
        return self._session.tool_mocks.answer(self._mock_key, self.name, self._args, self._branch.tick())

    def _answer(self, entry: Entry[ToolMock]) -> ToolMock:
        if entry.value.error:
            raise errors.build(entry.value.error, entry.at, self._session.log)
        return entry.value

    def returned(self, output: Any) -> Any:
        self.output = self.garble(output) if self._mutation == "garble_result" else output
        return self.output

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._branch.__exit__()
        self._session.running_tools.pop(self._key, None)
        log = self._session.log
        log.announce("")
        # A paused tool will run again from its start.
        is_cut_off = error is not None and (isinstance(error, StopTest) or self._session.frameworks.is_pause(error))
        parsed = self.parsed
        if is_cut_off or not (outcome := self.outcome(error)):
            return
        if self._wrapper:
            self._wrapper.parsed = parsed
        else:
            fields = (self.name, self._args, *outcome, self._mock_key is not None, self._start, log.now())
            run = ToolRun(*fields) if parsed == self._args else ParsedToolRun(*fields, parsed)
            (log.events if self._counts else log.inner_runs).append((self._key, run))

    def garble(self, output: Any) -> Any:
        return GARBLED

    def outcome(self, error: BaseException | None) -> tuple[str | None, str | None] | None:
        """The result and the error as text, or None if the tool refused its arguments and so never ran."""
        return (to_text(self.output), None) if error is None else (None, f"{type(error).__name__}: {error}")
