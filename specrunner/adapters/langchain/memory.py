"""The checkpointer and the store that a graph has in one test, and what it cannot do without them."""

import os
import re
import traceback
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, Self

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.base import PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from specrunner.adapters.base import Agent, Mismatch
from specrunner.adapters.langchain import stand_ins
from specrunner.adapters.memory import MemoryRules, blame
from specrunner.failures import Crash, StoreRefusal
from specrunner.harness import hooks
from specrunner.harness.manifest import value_at
from specrunner.harness.plain_data import to_data
from specrunner.harness.project import Project
from specrunner.harness.user_imports import resolve
from specrunner.load.references import absolute_reference, split_reference
from specrunner.matchers.values import settle
from specrunner.spec.settings import BuiltAgent
from specrunner.spec.test import Plan
from specrunner.transcript import StoredItem

_OF_A_STORE_ALONE = ("put", "search", "list_namespaces", "aget", "aput", "asearch", "adelete", "alist_namespaces")


class GraphMemory(MemoryRules):
    """What one test's graph keeps."""

    def __init__(self, plan: Plan, has_checkpointer: bool, store: InMemoryStore | None) -> None:
        super().__init__(plan, has_checkpointer, store is not None)
        self._store, self._unstored = store, list(plan.store)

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
        for frame, _ in traceback.walk_tb(error.__traceback__):
            put = frame.f_locals.get("op")
            if isinstance(put, PutOp) and not isinstance(put.value, dict | None):
                hint = "The agent stores a value that is not a mapping, and this version of LangGraph refuses that."
                known = {each.name: getattr(crash, each.name) for each in fields(Crash)}
                return replace(StoreRefusal(**known), hint=hint, namespace=put.namespace, key=put.key)
        said = f"{crash.raised} {crash.frames[-1].code if crash.frames else ''}".lower()
        # A `get` on None is as likely that of a mapping.
        name = error.name if isinstance(error, AttributeError) and error.obj is None else None
        if self._store is None and (name in _OF_A_STORE_ALONE or re.search(r"(\b|get_)store\b", said)):
            missing = "store"
        elif not self._has_checkpointer and "checkpointer" in said:
            missing = "checkpointer"
        else:
            return crash
        return blame(missing, crash)


def index_of(project: Project) -> Any:
    """The index that langgraph.json gives the store."""
    if not (index := value_at(project.manifest, "store.index")):
        return None
    size, reference = index.get("dims") or 1536, absolute_reference(index.get("embed") or "", project.root)

    def made_up(texts: Sequence[str]) -> list[list[float]]:
        return [hooks.made_up_vector(each, size) for each in texts]

    embed = resolve(reference) if os.path.isabs(split_reference(reference).where) else made_up
    return {"dims": size, "embed": embed, "fields": index.get("fields")}
