"""Answers the calls of the Node driver, from the load of the agent to the end of its test."""

import os
import time
import uuid
from dataclasses import replace
from datetime import datetime
from typing import Any

from specrunner import masking
from specrunner.failures import NotObserved
from specrunner.harness import errors, hooks, session
from specrunner.harness.errors import NodeError
from specrunner.harness.event_log import StopTest
from specrunner.harness.made_up import EveryToolMocked
from specrunner.harness.parts import Parts
from specrunner.intercept import agent_time, audit, children, environment, sockets
from specrunner.intercept.files import layer
from specrunner.intercept.node.files import answer_file
from specrunner.intercept.node.operations import Json, Operations, as_error, run_tool
from specrunner.intercept.node.requests import answer_request
from specrunner.result import Finding
from specrunner.spec.test import Plan
from specrunner.tree import KEY

_NAME_THE_TOOL = "Mock it by the file that declares it, as in src/tools.ts:book."


def _running() -> session.Session:
    """Unlike `session.current`, it does not tie an import to its test."""
    assert session.running
    return session.running


def current_test() -> tuple[Plan, str]:
    return _running().plan, _running().options.name


def surroundings() -> Json:
    return {"isLive": _running().is_live, "hasChangedFiles": bool(layer.current.changed)}


def read_clock(ticks: bool = True) -> Json:
    zone, seconds = os.environ.get("TZ"), time.time()
    offset = datetime.fromtimestamp(seconds).astimezone().utcoffset()
    is_unnamed = offset is not None and zone and zone.startswith("<")
    return {"seconds": seconds, "ticks": ticks, "zone": zone} | (
        {"offset": offset.total_seconds() // 60} if offset and is_unnamed else {}
    )


def leave_traces() -> None:
    """The worker takes no further test."""
    audit.started_a_process = True


class Calls:
    """What Python knows of one test in Node."""

    def __init__(self, parts: Parts) -> None:
        self.parts = parts
        self.mocked_functions: set[str] = set()
        self._functions: set[str] = set()
        self._operations = Operations({"tool": run_tool, "request": answer_request})
        self.has_begun = False
        """Whether there has been a request or a tool run."""
        self._stop: StopTest | None = None
        self._skipped_since_answer: float | None = None
        self._started = agent_time.real_seconds()

    def answer(self, call: Json) -> Json:
        try:
            reply: Json = getattr(self, f"_on_{call['call']}")(call) or {}
        except StopTest as stop:
            self._stop = stop
            return {"stop": True}
        return reply

    def take_news(self, news: Json) -> None:
        running = _running()
        for key, name in news["functions"]:
            self.mocked_functions.add(key)
            self._functions.add(_plain(name))
            running.log.known_tools.update({name: None} if key else {})
        self.parts.output_tools.update(news["outputTools"])
        for names in (self.parts.other_tools, running.log.known_tools):
            names.update(dict.fromkeys(news["tools"]))
        for value in news["made"]:
            running.made.add(_as_drawn(value))
        if self._skipped_since_answer is not None:
            self._skipped_since_answer += news["skipped"]
        else:
            _skip(news["skipped"])

    def sees(self, tool: str) -> bool:
        """Whether a run of it would be forwarded."""
        return tool in self.parts.other_tools or _plain(tool) in self._functions

    def begin_test(self) -> None:
        self._started = agent_time.real_seconds()

    def seconds_left(self) -> float:
        return _running().options.timeout - (agent_time.real_seconds() - self._started)

    def end_command(self, is_last: bool) -> None:
        if self._stop:
            self._operations.end_all(self._stop)
            raise self._stop
        if is_last:
            self._operations.end_all(NodeError(["Error"], "it had not ended when the test did"))

    def catch_up(self) -> None:
        """The time that background work took does not count in a turn's seconds."""
        _skip(self._skipped_since_answer or 0)
        self._skipped_since_answer = None

    def _on_answered(self, call: Json) -> None:
        self._skipped_since_answer = 0

    def _on_begin(self, call: Json) -> Json:
        self.has_begun = True
        return self._operations.begin(call)

    def _on_step(self, call: Json) -> Json:
        return self._operations.step(call)

    def _on_file(self, call: Json) -> Json:
        return answer_file(call)

    def _on_stopped(self, call: Json) -> None:
        faults = _running().log.faults
        faults[-1:] = (replace(each, frames=errors.as_frames(call["frames"])) for each in faults[-1:])

    def _on_connect(self, call: Json) -> None:
        sockets.check_address(call["host"], call.get("port"), call["isLookup"])

    def _on_child(self, call: Json) -> Json:
        return dict(
            zip(("folder", "words", "env"), children.sealed(call["words"], call["folder"], call["env"]), strict=True)
        )

    def _on_variable(self, call: Json) -> Json:
        name, value = call["name"], call["value"]
        masking.learn({name: value})
        return {"value": environment.from_dotenv(name, value) if call["isFromFile"] else value}

    def _on_unseen_model(self, call: Json) -> None:
        hooks.stop_for_unseen_model(call["name"])

    def _on_nameless_tool(self, call: Json) -> None:
        """The AI SDK names a tool only when it offers it to a model, and this one is called before that."""
        running = session.current()
        running.has_unseen_tools = True
        cause = "a tool was called before any model was offered it, so its name is not known"
        if isinstance(running.tool_mocks, EveryToolMocked):
            running.log.stop(NotObserved(cause, ("agent",)), "error")
        for name in running.tool_mocks.key_of_tool.keys() - self.parts.other_tools.keys():
            at = ("tool_mocks", name, KEY)
            running.log.stop(NotObserved(f"{cause}, and this mock may be for it", at, hint=_NAME_THE_TOOL), "error")

    def _on_lost_error(self, call: Json) -> None:
        raised, hint = as_error(call["error"]).raised, "Nothing catches it, so in production Node would end."
        _running().log.note(Finding(f"background work raised {raised}", hint=hint, frames=raised.frames))


def _plain(name: str) -> str:
    return name.replace("_", "").replace("-", "").lower()


def _skip(seconds: float) -> None:
    if seconds:
        agent_time.skip_to(agent_time.seconds() + seconds)


def _as_drawn(value: Any) -> object:
    if not isinstance(value, dict):
        return value
    return uuid.UUID(value["uuid"]) if "uuid" in value else bytes.fromhex(value["bytes"])
