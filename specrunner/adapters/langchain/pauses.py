"""Where a graph has paused, read from its checkpoint or, if it keeps none, from the run as it stops."""

from types import SimpleNamespace
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.errors import GraphInterrupt

from specrunner.adapters.langchain import routes
from specrunner.adapters.langchain.messages import as_messages
from specrunner.harness import hooks
from specrunner.harness.plain_data import to_data
from specrunner.transcript import Pause


def leave_run(original: Any, loop: Any, kind: Any, error: BaseException | None, traceback: Any) -> Any:
    is_suppressed = original(loop, kind, error, traceback)
    if isinstance(error, GraphInterrupt) and not loop.checkpointer:
        _stopped()[loop.checkpoint_ns[-1] if loop.is_nested else ""] = _snapshot_of(loop)
    return is_suppressed


def unsaved_snapshot() -> Any:
    """Of the graph with no checkpointer that paused last, in the shape that get_state gives."""
    return _stopped().get("")


def _stopped() -> dict[str, Any]:
    """A subgraph's snapshot is kept by the task that ran it, and the outer graph's by no name."""
    return hooks.cache().setdefault(leave_run, {})  # type: ignore[no-any-return]


def _snapshot_of(loop: Any) -> Any:
    asked = {task: value for task, channel, value in loop.checkpoint_pending_writes if channel == "__interrupt__"}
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
    values = {name: channel.get() for name, channel in loop.channels.items() if channel.is_available()}
    return SimpleNamespace(tasks=tasks, values=values, next=waiting)


def pauses_in(snapshot: Any, open_ids: set[str]) -> list[Pause]:
    pauses = []
    for task in snapshot.tasks:
        inner = pauses_in(task.state, open_ids) if hasattr(task.state, "tasks") else []
        asking = [Pause(to_data(each.value), task.name, each.id) for each in task.interrupts if each.id in open_ids]
        pauses += inner or asking or ([] if open_ids or task.name not in snapshot.next else [Pause(before=task.name)])
    return pauses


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
