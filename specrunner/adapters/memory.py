"""What a test cannot ask of a graph that lacks a checkpointer or a store."""

from dataclasses import replace
from typing import Any

from specrunner.adapters.base import Mismatch
from specrunner.failures import Crash, LacksMemory
from specrunner.spec.test import INHERITED, Plan
from specrunner.tree import KEY, KeyPath


class MemoryRules:
    """Those of one test."""

    def __init__(self, plan: Plan, has_checkpointer: bool, has_store: bool) -> None:
        self._plan, self._has_checkpointer = plan, has_checkpointer
        self._threads: list[str] = []
        if not has_store and (at := first_use_of_store(plan)):
            raise lacking("store", "the test uses a store", at)

    def begin_turn(self, thread: str, resumes: bool = False) -> None:
        if thread in self._threads and not self._has_checkpointer:
            turn = len(self._threads)
            at = ("turns", turn) if turn < len(self._plan.turns or ()) else ("user", KEY)
            raise lacking("checkpointer", f"this turn {'resumes a pause' if resumes else 'continues a thread'}", at)
        self._threads.append(thread)


def blame(missing: str, crash: Crash) -> Crash:
    hint = f"The graph has no {missing}, which may be the cause. {_both_causes(missing)}"
    return replace(
        LacksMemory(crash.cause, crash.at, hint=hint, kind="error"), frames=crash.frames, raised=crash.raised
    )


def first_use_of_store(plan: Plan) -> KeyPath | None:
    if plan.store:
        return ("store", KEY)
    expects: list[tuple[KeyPath, Any]] = [
        (("turns", i, "expect"), each.expect) for i, each in enumerate(plan.turns or ())
    ]
    expects += [(("expect",), plan.expect), *(((INHERITED, i), each) for i, each in enumerate(plan.inherited))]
    return next(((*at, "store", KEY) for at, expect in expects if "store" in (expect or ())), None)


def _both_causes(missing: str) -> str:
    return (
        f"Either {missing}= was dropped where the graph is built, or the spec lacks memory: server, "
        "which says that whatever runs the graph in production gives it one."
    )


def lacking(missing: str, need: str, at: KeyPath) -> Mismatch:
    mismatch = Mismatch(cause := f"{need}, but the graph has no {missing}", at)
    mismatch.finding = LacksMemory(cause, at, hint=_both_causes(missing), kind="error")
    return mismatch
