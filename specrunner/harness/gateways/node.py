"""Every node of every graph passes through here. It notes the route, and gives each node of a step its own branch."""

from collections.abc import Iterable
from typing import Any

from specrunner.harness import session
from specrunner.harness.event_log import EventLog
from specrunner.transcript import NodeRun


class RunningNode:
    """One run of a node. Nodes with an equal `step` run side by side, and `index` orders them."""

    __slots__ = ("_branch", "_key", "_log", "_start")

    def __init__(self, name: str, step: object | None, index: tuple[int, Any], agent: str | None) -> None:
        self._log = session.running.log if session.running else EventLog(print)
        outer = session.current_branch()
        self._branch = branch = outer.child(outer.tick() if step is None else outer.fork_for(step), index)
        branch.nodes, branch.agent, branch.asked_in_tool = (*outer.nodes, name), agent, None
        self._key, self._start = branch.tick(), self._log.now()
        branch.__enter__()

    def paused(self, pause_ids: Iterable[str]) -> None:
        """It will run again from its start, and counts then."""
        self._branch.__exit__()
        self._log.paused_nodes.update(dict.fromkeys(pause_ids, self._branch.nodes[-1]))

    def ended(self, next_nodes: Iterable[str]) -> None:
        self._branch.__exit__()
        nodes, name = self._branch.nodes, "/".join(self._branch.nodes)
        self._log.edges.update((name, "/".join((*nodes[:-1], each))) for each in next_nodes)
        if not nodes[-1].startswith("__"):
            self._log.events.append((self._key, NodeRun(name, 0, self._start, self._log.now())))
