"""The checkpointer and the store that a graph has in one test, and what it cannot do without them."""

import os
import re
import traceback
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.base import SearchOp
from langgraph.store.memory import InMemoryStore

from specrunner.adapters.base import Agent, Mismatch
from specrunner.adapters.langchain import stand_ins
from specrunner.failures import Crash, LacksMemory
from specrunner.harness import hooks
from specrunner.harness.manifest import value_at
from specrunner.harness.plain_data import to_data
from specrunner.harness.project import Project
from specrunner.harness.user_imports import resolve
from specrunner.load.references import absolute_reference, split_reference
from specrunner.matchers.values import settle
from specrunner.spec.settings import BuiltAgent
from specrunner.spec.test import INHERITED, Plan
from specrunner.transcript import StoredItem
from specrunner.tree import KEY, KeyPath

_OF_A_STORE_ALONE = ("put", "search", "list_namespaces", "aget", "aput", "asearch", "adelete", "alist_namespaces")


class GraphMemory:
    """What one test's graph keeps."""

    def __init__(self, plan: Plan, has_checkpointer: bool, store: InMemoryStore | None) -> None:
        self._plan, self._has_checkpointer, self._store = plan, has_checkpointer, store
        self._unstored = list(plan.store)
        self._threads: list[str] = []
        if store is None and (at := _first_use_of_store(plan)):
            raise _lacking("store", "the test uses a store", at)

    @classmethod
    def of(cls, agent: Agent, plan: Plan, project: Project) -> Self:
        """Under `memory: server`, the graph is given what it was not compiled with."""
        graph, is_given = agent.subject, plan.memory == "server" if plan.memory else agent.is_given_memory
        # Saving nearly doubles the time of a short test. An agent built in YAML has no code to read what it saved.
        is_unread = isinstance(plan.agent, BuiltAgent) and not (plan.memory or plan.turns or plan.user)
        if is_given and not is_unread and not isinstance(graph.checkpointer, BaseCheckpointSaver):
            stand_ins.set_for_test(graph, checkpointer=InMemorySaver())
        if is_given and graph.store is None:
            stand_ins.set_for_test(graph, store=InMemoryStore(index=index_of(project)))
        return cls(plan, bool(graph.checkpointer), None if graph.store is None else stand_ins.for_store(graph.store))

    def begin_turn(self, thread: str, resumes: bool = False) -> None:
        if thread in self._threads and not self._has_checkpointer:
            turn = len(self._threads)
            at = ("turns", turn) if turn < len(self._plan.turns or ()) else ("user", KEY)
            raise _lacking("checkpointer", f"this turn {'resumes a pause' if resumes else 'continues a thread'}", at)
        self._threads.append(thread)

    async def fill(self, is_async: bool) -> None:
        """With the test's items, once. The function that embeds them may be async only."""
        items, self._unstored = self._unstored, []
        for index, item in enumerate(items):
            assert self._store
            given = tuple(item.namespace), item.key, settle(item.value)
            try:
                await self._store.aput(*given) if is_async else self._store.put(*given)
            except Exception as error:
                raise Mismatch(f"the store does not take this item: {error}", ("store", index)) from None

    def items(self) -> tuple[StoredItem, ...]:
        found: Any = InMemoryStore.batch(self._store, [SearchOp((), limit=1_000_000)])[0] if self._store else ()
        return tuple(StoredItem(item.namespace, item.key, to_data(item.value)) for item in found)

    def explain(self, crash: Crash, error: BaseException) -> Crash:
        """Code fails in its own ways over its memory, so these guesses change only the hint."""
        if any(frame.f_code.co_name == "dumps_typed" for frame, _ in traceback.walk_tb(error.__traceback__)):
            hint = "The graph's state holds something that its checkpointer cannot save, such as a client or a lock."
            return replace(crash, hint=hint)
        said = f"{crash.raised} {crash.frames[-1].code if crash.frames else ''}".lower()
        # A `get` on None is as likely that of a mapping.
        name = error.name if isinstance(error, AttributeError) and error.obj is None else None
        if self._store is None and (name in _OF_A_STORE_ALONE or re.search(r"(\b|get_)store\b", said)):
            missing = "store"
        elif not self._has_checkpointer and "checkpointer" in said:
            missing = "checkpointer"
        else:
            return crash
        hint = f"The graph has no {missing}, which may be the cause. {_both_causes(missing)}"
        return replace(
            LacksMemory(crash.cause, crash.at, hint=hint, kind="error"), frames=crash.frames, raised=crash.raised
        )


def index_of(project: Project) -> Any:
    """The index that langgraph.json gives the store."""
    if not (index := value_at(project.manifest, "store.index")):
        return None
    size, reference = index.get("dims") or 1536, absolute_reference(index.get("embed") or "", project.root)

    def made_up(texts: Sequence[str]) -> list[list[float]]:
        return [hooks.made_up_vector(each, size) for each in texts]

    embed = resolve(reference) if os.path.isabs(split_reference(reference).where) else made_up
    return {"dims": size, "embed": embed, "fields": index.get("fields")}


def _first_use_of_store(plan: Plan) -> KeyPath | None:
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


def _lacking(missing: str, need: str, at: KeyPath) -> Mismatch:
    mismatch = Mismatch(cause := f"{need}, but the graph has no {missing}", at)
    mismatch.finding = LacksMemory(cause, at, hint=_both_causes(missing), kind="error")
    return mismatch
