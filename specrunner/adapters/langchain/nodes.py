"""The patches around every node of every graph. They also see subgraphs, and graphs that are called inside tools."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from langgraph.errors import GraphInterrupt

from specrunner.adapters.langchain import breaks, routes
from specrunner.adapters.langchain.versions import agent_of, pause_id
from specrunner.harness import hooks
from specrunner.harness.gateways.breaks import of_this_node
from specrunner.harness.plain_data import to_text


def run(original: Any, task: Any, /, *args: Any, **kwargs: Any) -> Any:
    with _running(task) as task:
        return original(task, *args, **kwargs)


async def arun(original: Any, task: Any, /, *args: Any, **kwargs: Any) -> Any:
    with _running(task) as task:
        return await original(task, *args, **kwargs)


@contextmanager
def _running(task: Any) -> Iterator[Any]:
    path, metadata = task.path, task.config["metadata"]
    name, agent = to_text(task.name), agent_of(task)
    if path[-1] is True or isinstance(path[1], tuple):
        # A task of the functional API, which has been given its branch already.
        node = hooks.RunningNode(name, None, (0, 0), agent)
    else:
        step = (*task.config["configurable"].get("checkpoint_map", {}).values(), metadata["langgraph_step"])
        node = hooks.RunningNode(name, step, (isinstance(path[1], str), path[1]), agent)
    mutation = of_this_node()
    try:
        yield breaks.without_its_code(task) if mutation and mutation.kind == "skip_node" else task
    except GraphInterrupt as pause:
        node.paused(map(pause_id, pause.args[0]))
        raise
    except BaseException:
        node.ended(())
        raise
    if mutation and mutation.kind == "skip_branch":
        breaks.redirect(task, routes.next_nodes(task), mutation)
    node.ended(routes.next_nodes(task))
