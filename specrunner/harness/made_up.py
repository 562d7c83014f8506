"""Stands in for the script and the tool mocks of a probe."""

import itertools
import re
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from specrunner.harness.entries import Entry
from specrunner.harness.event_log import EventLog
from specrunner.harness.keys import Key
from specrunner.harness.mocks.tools import ToolMocks
from specrunner.harness.model.exchange import Reply, Request
from specrunner.harness.model.samples import sample
from specrunner.harness.model.script import Script
from specrunner.harness.probe import Decision, Probe, decision_of
from specrunner.phrasing import as_json, listed
from specrunner.result import Finding
from specrunner.spec.test import Plan
from specrunner.spec.world import ToolMock
from specrunner.transcript import ToolCall, ToolOutline

_MOST_CALLS, _MOST_REPEATS = 200, 15
_ENDS_THE_WORK = re.compile(r"(?i)done|finish|final|complete|respon|answer|submit")


class MadeUpScript(Script):
    """A script that makes up a reply to fit each request that no shared response answers."""

    def __init__(self, plan: Plan, log: EventLog, probe: Probe, is_mocked: Callable[[str], bool]) -> None:
        super().__init__(plan.model_copy(update={"responses": [], "turns": None}), log)
        self._is_mocked, self.is_empty = is_mocked, False
        self.offered: dict[str, ToolOutline] = {}
        """Each tool that a request has offered, other than to carry structured output."""
        self.unmockable: set[str] = set()
        """The tools that it has asked for, and that the agent's own code carries out."""
        self._probe, self._wanted = probe, list(probe.tools)
        self._numbers, self._asked = itertools.count(1), defaultdict[Decision, list[Key]](list)

    def answer(self, request: Request) -> Reply:
        number, probe, decision = next(self._numbers), self._probe, decision_of(request.call)
        outputs = [name for name in request.tools if self._is_output(name, request)]
        self.offered |= {name: tool for name, tool in request.tools.items() if name not in outputs}
        if self._choices(request.call)[0]:
            return super().answer(request)
        repeats = sum(not self._log.root.timeline.are_parallel(each, request.key) for each in self._asked[decision])
        self._asked[decision].append(request.key)
        # With no nodes and no tools, each step of a long pipeline looks like the one before it.
        if number > _MOST_CALLS or repeats > _MOST_REPEATS * (1 if any(decision) else 4):
            self._log.stop(Finding(f"the agent was still calling its model after {number - 1} made-up replies"))
        if self._keeps_requests:
            self.requests[id(request.call)] = request
        # An agent that keeps asking may be waiting for another option, such as a supervisor's FINISH.
        choice = probe.choices.get(decision, probe.choice) + repeats
        if name := self._tool_to_call(request, outputs, repeats):
            self.unmockable |= set() if name in outputs or self._is_mocked(name) else {name}
            args = sample({"type": "object", **request.tools[name].parameters}, choice=choice)
            return Reply("", (ToolCall(name, args, f"call_{number}"),), name in outputs)
        if request.json_schema is not None:
            return Reply(as_json(sample(request.json_schema or {"type": "object"}, choice=choice)))
        return Reply(probe.texts.get(decision, probe.text))

    def _is_output(self, name: str, request: Request) -> bool:
        is_only_way = request.forced == name or bool(request.forced and len(request.tools) == 1)
        return name in request.output_tools or (is_only_way and name in request.schema_tools)

    def _tool_to_call(self, request: Request, outputs: list[str], repeats: int) -> str | None:
        if request.forced in request.tools:
            return request.forced
        # A tool that is only a schema is carried out by code of the agent's own, where no mock can stand.
        mocked = list(filter(self._is_mocked, request.tools))
        schemas = [name for name in request.schema_tools if name not in mocked and self._probe.can_guard]
        if self._wanted and self._wanted[0] in (*mocked, *schemas):
            return self._wanted.pop(0)
        if outputs or not request.forced:
            return next(iter(outputs), None)
        # The model must call something. What no code stands behind is most often the way to end the work.
        options = list(filter(_ENDS_THE_WORK.search, request.tools)) or schemas or mocked
        if not options:
            self._log.stop(Finding(f"the model must call one of {listed(request.tools)}, and none can be mocked"))
        return options[repeats // 2 % len(options)]


class _EveryName(dict[str, str]):
    """A mapping in which a missing name stands for itself."""

    def get(self, key: str, default: Any = None) -> Any:
        return super().get(key, key)


class EveryToolMocked(ToolMocks):
    """Mocks that also cover tools that nobody could have named, such as one that a node builds and calls."""

    def __init__(self, plan: Plan, log: EventLog, probe: Probe) -> None:
        super().__init__(plan, log)
        self.key_of_tool = _EveryName(self.key_of_tool)
        self._named, self._probe = frozenset(plan.tool_mocks), probe

    def answer(self, key: str, name: str, args: Any, order: Key) -> Entry[ToolMock]:
        if key in self._named:
            return super().answer(key, name, args, order)
        if self._probe.keeps_script:
            self._log.stop(Finding(f"{name} has no mock, and would run for real"))
        return Entry(ToolMock.model_construct(returns=self._probe.result_of(name)), (), 1)
