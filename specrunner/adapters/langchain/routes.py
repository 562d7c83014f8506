"""The edges that a graph declares, and those that a node took. A subgraph's are named `outer/inner`."""

from collections.abc import Iterator
from typing import Any

from langgraph.constants import END
from langgraph.types import Send

from specrunner.adapters.langchain.versions import HAS_CONTEXT, listeners_of

Edge = tuple[str, str]
_TO_NODE = ("branch:", "join:", "start:")


def with_subgraphs(graph: Any) -> list[tuple[str, Any]]:
    """Each graph, with what the names of its nodes start with."""
    return [("", graph), *((f"{name.replace('|', '/')}/", each) for name, each in graph.get_subgraphs(recurse=True))]


def node_names(graph: Any) -> tuple[str, ...]:
    names = ((prefix, name) for prefix, each in with_subgraphs(graph) for name in getattr(each, "nodes", ()))
    return tuple(prefix + name for prefix, name in names if not name.startswith("__"))


def declared(graph: Any) -> list[Edge]:
    """Read from the builders. LangGraph's own drawing makes up edges where a route does not name its targets."""
    builders = ((prefix, each.builder) for prefix, each in with_subgraphs(graph) if hasattr(each, "builder"))
    return sorted({(prefix + a, prefix + b) for prefix, builder in builders for a, b in _declared_by(builder)})


def _declared_by(builder: Any) -> Iterator[Edge]:
    fixed = {*builder.edges, *((source, target) for sources, target in builder.waiting_edges for source in sources)}
    chosen = {(name, target) for name, node in builder.nodes.items() for target in node.ends or ()}
    for source, branches in builder.branches.items():
        chosen |= {(source, target) for branch in branches.values() for target in (branch.ends or {}).values()}
    # The run cannot end at a node that always goes on to another.
    going_on = {source for source, target in fixed if target != END}
    return (edge for edge in fixed | chosen if edge[1] != END or edge[0] not in going_on)


def next_nodes(task: Any) -> list[str]:
    """Where a finished task sent the graph."""
    chosen = [
        value.node if isinstance(value, Send) else channel.rpartition(":")[2]
        for channel, value in task.writes
        if isinstance(value, Send) or (channel.startswith(_TO_NODE) and not channel.endswith("::then"))
    ]
    return [*chosen, *(() if HAS_CONTEXT else listeners_of(task))] or [END]
