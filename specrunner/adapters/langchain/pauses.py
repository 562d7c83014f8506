"""Where a graph has paused, read from its checkpoint or, if it keeps none, from the run as it stops."""

from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.errors import EmptyChannelError, GraphInterrupt

from specrunner.adapters.langchain import routes
from specrunner.adapters.langchain.messages import as_messages
from specrunner.adapters.langchain.versions import pause_id
from specrunner.harness import hooks
from specrunner.harness.plain_data import to_data
from specrunner.transcript import Pause


def leave_run(original: Any, loop: Any, kind: Any, error: BaseException | None, traceback: Any) -> Any:
    is_suppressed = original(loop, kind, error, traceback)
    watchers = hooks.cache().get(on_leaving, ())
    # Whoever reads a stream may leave it as soon as it shows a pause.
    is_paused = isinstance(error, GraphInterrupt) or (
        isinstance(error, GeneratorExit)
        and any(channel == "__interrupt__" for _, channel, _ in loop.checkpoint_pending_writes)
    )
    if is_paused and (watchers or not loop.checkpointer):
        _stopped()[loop.checkpoint_ns[-1] if loop.is_nested else ""] = _snapshot_of(loop)
    for watcher in () if loop.is_nested else watchers:
        watcher(loop, unsaved_snapshot() if is_paused else None)
    return is_suppressed


def on_leaving(watcher: Callable[[Any, Any], None]) -> None:
    """It is given each outermost run as it ends, and its snapshot if it has paused."""
    hooks.cache().setdefault(on_leaving, []).append(watcher)


def unsaved_snapshot() -> Any:
    """Of the graph with no checkpointer that paused last, in the shape that get_state gives."""
    return _stopped().get("")


def _stopped() -> dict[str, Any]:
    """A subgraph's snapshot is kept by the task that ran it, and the outer graph's by no name."""
    return hooks.cache().setdefault(leave_run, {})  # type: ignore[no-any-return]


def _snapshot_of(loop: Any) -> Any:
    asked = {
        task: value if isinstance(value, list | tuple) else [value]
        for task, channel, value in loop.checkpoint_pending_writes
        if channel == "__interrupt__"
    }
    tasks = [
        SimpleNamespace(
            name=task.name,
            interrupts=asked.get(task.id, ()),
            state=_stopped().get(f"{task.name}:{task.id}") if task.subgraphs else None,
        )
        for task in loop.tasks.values()
    ]
    waiting = [task.name for task in loop.tasks.values() if not task.writes]
    if not waiting and not asked:
        # At a breakpoint after a node, older versions of LangGraph have not yet chosen the next tasks.
        waiting = [name for task in loop.tasks.values() for name in routes.next_nodes(task) if name in loop.nodes]
        tasks = [SimpleNamespace(name=name, interrupts=(), state=None) for name in waiting]
    return SimpleNamespace(tasks=tasks, values=values_of(loop), next=waiting)


def values_of(loop: Any) -> dict[str, Any]:
    values = {}
    for name, channel in loop.channels.items():
        with suppress(EmptyChannelError):
            values[name] = channel.get()
    return values


def pauses_in(snapshot: Any, open_ids: set[str]) -> list[Pause]:
    pauses = []
    for task in snapshot.tasks:
        inner = pauses_in(task.state, open_ids) if hasattr(task.state, "tasks") else []
        by_id = {pause_id(each): each.value for each in task.interrupts}
        asking = [Pause(to_data(value), task.name, key or None) for key, value in by_id.items() if key in open_ids]
        pauses += inner or asking or ([] if open_ids or task.name not in snapshot.next else [Pause(before=task.name)])
    return pauses


def all_in(snapshot: Any) -> list[Pause]:
    return pauses_in(snapshot, {pause_id(each) for task in snapshot.tasks for each in task.interrupts}) or [Pause()]


def with_paused_subgraphs(messages: list[BaseMessage], snapshot: Any, key: str) -> list[BaseMessage]:
    """A subgraph that shares the conversation hands its messages up only when it ends."""
    for task in snapshot.tasks:
        if hasattr(task.state, "tasks") and isinstance(task.state.values, dict):
            inner, have = as_messages(task.state.values.get(key)), {each.id for each in messages}
            if not messages or any(each.id in have for each in inner):
                messages = with_paused_subgraphs(
                    [*messages, *(each for each in inner if each.id not in have)], task.state, key
                )
    return messages
