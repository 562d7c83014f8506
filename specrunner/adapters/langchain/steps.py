"""The seam around every node of every graph: it notes the route, and gives each node of a step its own lane."""

import functools
from typing import Any

from langgraph.errors import GraphInterrupt
from langgraph.pregel import _runner

from specrunner.adapters.langchain import routes, seams
from specrunner.harness import ordering, session
from specrunner.harness.plain_data import to_text
from specrunner.intercept.concurrency import forking
from specrunner.transcript import NodeRun


def install() -> None:
    seams.wrap(_runner, "run_with_retry", _run)
    seams.wrap(_runner, "arun_with_retry", _arun)
    # Tasks of the functional API all belong to one step. They are parallel until their caller waits.
    seams.wrap(_runner, "_call", forking)
    seams.wrap(_runner, "_acall", forking)


def _run(original: Any) -> Any:
    @functools.wraps(original)
    def run(task: Any, *args: Any, **kwargs: Any) -> Any:
        with _Node(task):
            return original(task, *args, **kwargs)

    return run


def _arun(original: Any) -> Any:
    @functools.wraps(original)
    async def run(task: Any, *args: Any, **kwargs: Any) -> Any:
        with _Node(task):
            return await original(task, *args, **kwargs)

    return run


class _Node:
    __slots__ = ("_inside", "_key", "_nodes", "_running", "_start", "_task")

    def __init__(self, task: Any) -> None:
        self._running, self._task = session.running, task
        outer, path = ordering.current(), task.path
        if path[-1] is True:
            fork, index = outer.tick(), (0, 0)
        else:
            step = (
                *task.config["configurable"].get("checkpoint_map", {}).values(),
                task.config["metadata"]["langgraph_step"],
            )
            fork, index = outer.fork_for(step), (isinstance(path[1], str), path[1])
        lane = outer.branch(fork, index)
        lane.nodes = self._nodes = (*outer.nodes, to_text(task.name))
        lane.agent = task.config["metadata"].get("lc_agent_name")
        lane.asked_in_tool = None
        self._key = lane.tick()
        self._inside = ordering.entered(lane)

    def __enter__(self) -> None:
        self._start = self._running.log.now() if self._running else 0
        self._inside.__enter__()

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._inside.__exit__()
        if self._running and error is None and self._running.options.keeps_transcript:
            self._running.log.edges.update(routes.taken(self._task, self._nodes))
        # A paused node will run again from its start, and counts then.
        if self._running and not self._nodes[-1].startswith("__") and not isinstance(error, GraphInterrupt):
            log = self._running.log
            log.events.append((self._key, NodeRun("/".join(self._nodes), 0, self._start, log.now())))
