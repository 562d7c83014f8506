"""Makes a real checkpointer, store or node cache keep its data in memory, until the test ends.

The object itself is changed and later put back, so all the code that holds it sees the same data.
"""

import dis
import functools
import inspect
from collections.abc import Iterable
from typing import Any

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.base import BaseStore
from langgraph.store.memory import InMemoryStore

from specrunner.harness import hooks

_OF_A_SAVER = [name for name, each in vars(InMemorySaver).items() if inspect.isfunction(each) and name[0] != "_"]
_OF_A_STORE = [each + name for name in ("get", "put", "search", "delete", "list_namespaces") for each in ("", "a")]


def for_graph(graph: Any) -> None:
    saver, cache = graph.checkpointer, vars(graph).get("cache")
    if cache is not None and _is_new(cache):
        # LangGraph 0.3 has neither.
        from langgraph.cache.base import BaseCache
        from langgraph.cache.memory import InMemoryCache

        _hand_over(cache, InMemoryCache(serde=cache.serde), BaseCache.__abstractmethods__)
    if not isinstance(saver, BaseCheckpointSaver) or not _is_new(saver):
        return
    if type(saver) is not InMemorySaver:
        _hand_over(saver, InMemorySaver(serde=saver.serde), _OF_A_SAVER)
    elif not saver.storage:
        # Threads that the import saved are there in production too.
        set_for_test(saver, **vars(InMemorySaver(serde=saver.serde)))


def for_store(store: BaseStore) -> InMemoryStore:
    """Gives the store that holds the data."""
    if isinstance(store, InMemoryStore):
        # The agent's own code may have filled it when it was imported.
        return store
    index: Any = dict(getattr(store, "index_config", None) or {})
    fields = index.get("fields") or index.get("text_fields")
    index["fields"] = [fields] if isinstance(fields, str) else fields
    kept = InMemoryStore(index=index if index.get("embed") else None)
    # LangGraph's own methods all end in a batch. Some stores have others that go straight to their database.
    own = [name for name in _OF_A_STORE if not getattr(type(store), name).__module__.startswith("langgraph.store.base")]
    _hand_over(store, kept, ["batch", "abatch"], {name: getattr(BaseStore, name) for name in own})
    return kept


def is_async_only(saver: Any) -> bool:
    return not all(_does_the_work(getattr(type(saver), name)) for name in ("get_tuple", "put"))


def set_for_test(owner: Any, **values: Any) -> None:
    for name, value in values.items():
        hooks.at_end(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)


def _is_new(real: Any) -> bool:
    """Several graphs may share one."""
    done = hooks.cache().setdefault(_is_new, [])
    if any(each is real for each in done):
        return False
    done.append(real)
    return True


def _hand_over(real: Any, kept: Any, names: Iterable[str], others: dict[str, Any] | None = None) -> None:
    def passed_on(name: str) -> property:
        def method(self: Any) -> Any:
            if hasattr(kept, "serde"):
                # LangGraph may run on a copy of the checkpointer, whose serializer allows the graph's own types.
                kept.serde = self.serde
            return getattr(kept, name)

        return property(method)

    kind = type(real)
    methods = {name: passed_on(name) for name in names} | (others or {})
    working = {name: each for name, each in methods.items() if _does_the_work(getattr(kind, name, None))}
    set_for_test(real, __class__=type(kind.__name__, (kind,), {"__slots__": (), "__module__": __name__, **working}))


@functools.cache
def _does_the_work(method: Any) -> bool:
    """A method that only refuses, or hands the call to its async twin, stays. So one that is sync only still is."""
    code = getattr(inspect.unwrap(method), "__code__", None)
    if code is None:
        return method is not None
    returns = any(each.opname in ("RETURN_VALUE", "RETURN_CONST") for each in dis.get_instructions(code))
    refuses = not returns and not {"NotImplementedError", "InvalidStateError"}.isdisjoint(code.co_names)
    return not refuses and "run_coroutine_threadsafe" not in code.co_names
