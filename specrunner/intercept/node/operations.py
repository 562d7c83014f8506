"""Requests, tool runs and nodes in Node. Each is a generator that yields its replies, and is sent the next step."""

import contextvars
from collections.abc import Callable, Generator
from contextlib import suppress
from typing import Any

from specrunner.failures import NotObserved
from specrunner.harness import errors, session
from specrunner.harness.errors import NodeError
from specrunner.harness.gateways.node import RunningNode
from specrunner.harness.gateways.tool import RunningTool
from specrunner.harness.keys import DETACHED, Key
from specrunner.harness.plain_data import to_text
from specrunner.matchers.values import settle
from specrunner.tree import KEY

Json = dict[str, Any]
Steps = Generator[Json, Json, Json]


def as_error(described: Json) -> NodeError:
    return NodeError(described["types"], described["message"], described["frames"])


def for_node(error: BaseException) -> Json:
    raised = errors.describe(error)
    return {"type": raised.types[0].replace("builtins.RuntimeError", "Error"), "message": raised.message}


class Operations:
    """Those of one test. Each has a branch that runs beside all others, but for those that Node says it follows."""

    def __init__(self, kinds: dict[str, Callable[[Json], Steps]]) -> None:
        self._kinds = kinds
        self._open: dict[int, tuple[Steps, contextvars.Context]] = {}
        self._scopes: dict[int, contextvars.Context] = {}
        self._branches: dict[int, Key] = {}

    def begin(self, call: Json) -> Json:
        outer = self._scopes.get(call.get("scope", -1))
        context, number = outer.copy() if outer else contextvars.copy_context(), call["number"]
        self._open[number] = self._in_a_branch(call), context
        reply = self._advance(number, lambda steps: next(steps))
        self._scopes[number] = context.copy()
        return reply

    def _in_a_branch(self, call: Json) -> Steps:
        errors.is_for_node.set(True)
        if call["kind"] == "node":
            node = RunningNode(call["name"], call.get("step"), (DETACHED, call["index"]), call.get("agent"))
            steps = _run_node(node)
        else:
            outer, steps = session.current_branch(), self._kinds[call["kind"]](call)
            (branch := outer.child(outer.tick(), (DETACHED, 0))).__enter__()
            branch.agent = call.get("agent", branch.agent)
        self._branches[call["number"]] = session.current_branch().key
        self._follow(call)
        return (yield from steps)

    def _follow(self, call: Json) -> None:
        session.current_branch().tick(*(self._branches[each] for each in call["after"]))

    def step(self, call: Json) -> Json:
        if (number := call["number"]) not in self._open:
            return {}
        self._open[number][1].run(self._follow, call)
        return self._advance(number, lambda steps: steps.send(call))

    def _advance(self, number: int, advance: Callable[[Steps], Json]) -> Json:
        steps, context = self._open.pop(number)
        try:
            reply = context.run(advance, steps)
        except StopIteration as ended:
            return dict(ended.value)
        self._open[number] = steps, context
        return reply

    def end_all(self, error: BaseException) -> None:
        """What has begun counts, even if it never ends."""
        for number in sorted(self._open, reverse=True):
            steps, context = self._open.pop(number)
            with suppress(StopIteration, type(error)):
                context.run(steps.throw, error)


def _run_node(node: RunningNode) -> Steps:
    ended: Json = {}
    try:
        ended = yield {}
    finally:
        node.paused(ended["pauses"]) if "pauses" in ended else node.ended(ended.get("next", ()))
    return {}


class _Run(RunningTool):
    """One run of a tool in Node."""

    is_paused = False

    def answer(self, takes_state: bool) -> Steps:
        """What the mock does, after its delay."""
        try:
            if (entry := self._entry()).value.delay:
                yield {"wait": entry.value.delay}
            mock = self._answer(entry)
        except Exception as error:
            return {"error": for_node(error)}
        given = mock.model_fields_set & {"returns", "artifact", "state"}
        for key in () if takes_state else given - {"returns"}:
            cause = f"{self.name} is no tool of LangChain, so its mock cannot give {key}"
            self._session.log.stop(NotObserved(cause, (*entry.at, key, KEY)), "error")
        return {"mock": {key: settle(getattr(mock, key)) for key in given}}

    def outcome(self, error: BaseException | None) -> tuple[str | None, str | None] | None:
        if self.is_paused:
            return None
        return (to_text(self.output), None) if error is None else (None, str(errors.describe(error)))


def run_tool(call: Json) -> Steps:
    run = _Run(call["name"], call.get("args", {}), call.get("key"), call)
    run.parsed = call.get("parsed", run.parsed)
    with suppress(NodeError), run:
        ended = yield (yield from run.answer(call["takesState"])) if run.is_replaced else {}
        if "error" in ended:
            raise as_error(ended["error"])
        run.is_paused = "isPaused" in ended
        if (result := run.returned(ended.get("result"))) is not ended.get("result"):
            return {"garbled": result}
    return {}
