"""Has Node load the agent for each test, and play its turns."""

import os
import traceback
import uuid
from typing import Any

from specrunner.adapters.base import Mismatch, refuse_unknown_keys
from specrunner.adapters.node.installation import lacks_package, missing_package
from specrunner.adapters.node.process import NodeEnded, NodeProcess
from specrunner.adapters.run_config import run_config
from specrunner.harness import hooks
from specrunner.harness.parts import Parts
from specrunner.harness.project import Project
from specrunner.harness.user_imports import CannotLoad
from specrunner.intercept.node import calls
from specrunner.intercept.node.operations import Json, as_error
from specrunner.load.references import split_reference
from specrunner.load.test import Setup
from specrunner.masking import PLACEHOLDER
from specrunner.matchers.values import settle
from specrunner.phrasing import suggestion
from specrunner.spec.settings import ObjectAgent
from specrunner.spec.test import Plan
from specrunner.tree import KEY, KeyPath

_IN_NODE = {"run_name": "runName", "recursion_limit": "recursionLimit"}
_HUNG = "waits for something that never comes"
_WHY_HUNG = "Five minutes in which nothing happens count as a hang, unless the test has now, delay or seconds."


class Runner:
    """The agent of one worker."""

    def __init__(self, setup: Setup, project: Project) -> None:
        self._setup, self._project = setup, project
        self._file, self._name = split_reference(project.target)
        # As in Python, a clock that is set or recorded stands still during the import.
        self._clock = calls.read_clock(ticks=False) if setup.now or setup.is_recorded else None
        self._process = NodeProcess()
        self._unused: Json | None = None
        """The settings of a load that no test has used yet."""
        self.calls = calls.Calls(Parts())
        self.described: Json = {}
        self.result: Json = {}
        """Of the last turn, also one that failed."""

    def config(self, plan: Plan, test_name: str, thread: str) -> Json:
        config = {_IN_NODE.get(key, key): value for key, value in run_config(plan, test_name, thread).items()}
        if graph_id := self._project.graph_id:
            given = config["configurable"]
            names = {"assistant_id": graph_id, "run_id": test_name, "thread_id": str(given["thread_id"])}
            ids = {key: str(uuid.uuid5(uuid.NAMESPACE_X500, name)) for key, name in names.items()}
            config["configurable"] = ids | given | {"graph_id": graph_id, "thread_id": ids["thread_id"]}
        return config

    def _settings(self, plan: Plan, test_name: str) -> Json:
        setup, turns = self._setup, plan.fixed_turns()
        mocks: dict[str, dict[str, str]] = {}
        for key, reference in plan.mocked_functions.items():
            if (parts := split_reference(reference)).is_for_node and os.path.isfile(parts.where):
                mocks.setdefault(os.path.realpath(parts.where), {})[parts.name] = key
        is_built = isinstance(plan.agent, ObjectAgent) and not setup.is_tool
        return {
            "file": os.path.realpath(self._file),
            "name": self._name,
            "isTool": setup.is_tool,
            "isServed": bool(self._project.graph_id),
            "made": is_built and {"args": settle(getattr(plan.agent, "args", {})), "call": setup.call},
            "config": self.config(plan, test_name, (turns[0].thread if turns else None) or "main"),
            "context": settle(plan.context),
            "hasMapping": any(isinstance(turn.input, dict) for turn in turns),
            "memory": plan.memory,
            "mocks": mocks,
            "isAboutTime": plan.is_about_time,
            "inventedKey": None if setup.live and not setup.model else PLACEHOLDER,
            "pinned": [name for name, _ in setup.env],
            "isRecorded": setup.is_recorded,
            **calls.surroundings(),
        }

    def load(self, plan: Plan, test_name: str) -> None:
        """The load that shows whether the agent loads at all also serves the first test."""
        settings = self._settings(plan, test_name)
        if self._unused is None or self._unused != settings | {"hasChangedFiles": self._unused["hasChangedFiles"]}:
            done = self._load(settings)
            # A library may refuse to be told the same thing twice, such as the name of a schema.
            is_spoilt = done["needsNewProcess"] or ("error" in done and not self._process.is_new)
            if is_spoilt and not self.calls.has_begun:
                self._process.end()
                self._process = NodeProcess()
                done = self._load(settings)
            self._process.is_new = False
            self._raise_for_load(done)
            self.described = done["value"]
        self._unused = settings

    def _load(self, settings: Json) -> Json:
        self.calls = calls.Calls(Parts())
        return self._ask("load", {**settings, "clock": self._clock or calls.read_clock()}, is_last=False)

    def _raise_for_load(self, done: Json) -> None:
        if mismatch := done.get("mismatch"):
            if "lacks" in mismatch:
                raise lacks_package(mismatch["lacks"], self._file)
            if "known" in mismatch:
                refuse_unknown_keys(
                    mismatch["given"], mismatch["known"], mismatch["cause"], ("agent", "args"), "It takes"
                )
            hint = suggestion(mismatch["meant"], mismatch["names"], "It has") if "meant" in mismatch else ""
            raise CannotLoad(mismatch["cause"], mismatch.get("hint", hint))
        if "isHung" in done:
            raise CannotLoad(f"its import {_HUNG}", "Importing its file must not wait for input.")
        if (error := done.get("error")) and (name := missing_package(error["message"], self._file)):
            raise lacks_package(name, self._file)
        _raise_error(done)

    def begin_test(self, plan: Plan) -> None:
        self._unused, self._turns_left = None, len(plan.fixed_turns())
        self.calls.begin_test()
        for key in plan.mocked_functions.keys() - self.calls.mocked_functions:
            hint = "Name a function, a tool or Class.method by the file that declares it, as in src/db.ts:save."
            raise Mismatch(
                "this mock names nothing that specrunner can replace in Node", ("tool_mocks", key, KEY), hint
            )

    def turn(self, plan: Plan, test_name: str, thread: str, at: KeyPath, given: Json) -> None:
        self.result, self._turns_left = {}, self._turns_left - 1
        if plan.context and not self.described.get("takesContext"):
            hint = "Give the values under config.configurable, or as a mapping under input."
            raise Mismatch("this agent takes no context", ("context", KEY), hint)
        schema = self.described.get("context", {})
        if (keys := schema.get("properties")) and not schema.get("additionalProperties"):
            refuse_unknown_keys(plan.context or {}, keys, "the agent's context has no key", ("context",), "Its keys")
        order = {
            "thread": thread,
            "config": self.config(plan, test_name, thread),
            "context": settle(plan.context),
            "streams": plan.stream,
            "clock": calls.read_clock(),
            "isLast": self._turns_left <= 0,
            "realSeconds": self.calls.seconds_left() / 2,
        }
        done = self._ask("turn", order | given, is_last=self._turns_left <= 0)
        if mismatch := done.get("mismatch"):
            if "known" in mismatch:
                refuse_unknown_keys(mismatch["given"], mismatch["known"], mismatch["cause"], at, "It takes")
            raise Mismatch(mismatch["cause"], tuple(mismatch.get("at", at)), mismatch.get("hint", ""))
        if "isHung" in done:
            calls.leave_traces()
            raise Mismatch(f"the agent {_HUNG}", at, _WHY_HUNG)
        _raise_error(done)

    def _ask(self, command: str, details: Json, is_last: bool) -> Json:
        try:
            done = self._process.ask(command, details, self.calls)
        except BaseException as error:
            calls.leave_traces()
            if isinstance(error, NodeEnded):
                raise Mismatch(f"the agent ended its process: {error}", ("agent",)) from None
            if isinstance(error, Exception):
                hooks.stop_for_own_fault(traceback.format_exc())
            raise
        if done["leavesTraces"] or "ownFault" in done:
            calls.leave_traces()
        if "ownFault" in done:
            hooks.stop_for_own_fault(done["ownFault"])
        self.result = done.get("result") or {}
        self.calls.end_command(is_last)
        return done


def _raise_error(done: Any) -> None:
    if error := done.get("error"):
        raise SystemExit(error["message"]) if done["isExit"] else as_error(error)
