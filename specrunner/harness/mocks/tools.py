"""Answers calls to mocked tools and functions."""

from collections.abc import Iterator
from typing import Any

from specrunner.checks.check import unknown_names
from specrunner.harness.entries import Entries, Entry
from specrunner.harness.event_log import EventLog
from specrunner.harness.keys import Key
from specrunner.matchers.data import data_miss
from specrunner.phrasing import call_text, flow_yaml, shorten
from specrunner.result import Finding
from specrunner.spec.test import Plan
from specrunner.spec.world import ToolMock
from specrunner.tree import KEY


class ToolMocks:
    """The tool and function mocks of one test."""

    def __init__(self, plan: Plan, log: EventLog) -> None:
        self._log = log
        self.by_key = {
            key: Entries((Entry(each, ("tool_mocks", key, n), each.times) for n, each in enumerate(mocks)), log, _race)
            for key, mocks in plan.tool_mocks.items()
        }
        self.key_of_tool = {key: key for key in plan.tool_mocks if key not in plan.mocked_functions}

    def answer(self, key: str, name: str, args: Any, order: Key) -> Entry[ToolMock]:
        taken = self.by_key[key].take(
            order, (name, args), lambda mock: not (mock.when and data_miss(mock.when.args, args))
        )
        if taken.entry is None:
            cause = f"{shorten(call_text(name, args), 200)} fits no unused entry of its mock"
            hint = f"A mocked tool never runs for real. Add an entry: - {{{_when(args)}, returns: ...}}"
            self._log.stop(Finding(cause, ("tool_mocks", key, KEY), hint=hint))
        return taken.entry

    def misnamed(self, is_tool_test: bool) -> list[Finding]:
        """A misspelt mock lets the real tool run. A tool test knows one tool, so shared mocks may name others."""
        own = [
            key for key in self.key_of_tool.values() if ":" not in key and not (is_tool_test and self._is_optional(key))
        ]
        return unknown_names([(key, ("tool_mocks", key, KEY)) for key in own], tuple(self._log.known_tools))

    def _is_optional(self, key: str) -> bool:
        return all(entry.value.optional for entry in self.by_key[key].entries)

    def unused(self) -> Iterator[Finding]:
        for key, entries in self.by_key.items():
            yield from entries.unused(f"this mock of {key}")


def _when(args: Any) -> str:
    return f"when: {{args: {shorten(flow_yaml(args), 200)}}}"


def _race(entry: Entry[ToolMock], other: object, call: tuple[str, Any]) -> Finding:
    cause = f"parallel calls of {call[0]} compete for this entry, so a race would decide which gets it"
    return Finding(cause, entry.at, hint=f"Give each entry a when, such as {_when(call[1])}")
