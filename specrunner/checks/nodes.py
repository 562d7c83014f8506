from specrunner.checks.check import Findings, check, unknown_names
from specrunner.matchers.path import NodePath
from specrunner.signals import Signal
from specrunner.transcript import Transcript


@check(example="{mode: in_order, path: [model, tools, model]}", needs=Signal.NODES)
def nodes(expected: NodePath, seen: Transcript) -> Findings:
    """The route through the graph. Naming a node as outer/inner brings in the nodes of that subgraph."""
    opened = {"", *(name.rpartition("/")[0] for name, _ in expected.names())}
    route = [node for node in seen.nodes if node.name.rpartition("/")[0] in opened]
    yield from unknown_names(expected.names(), seen.known_nodes, "node") or expected.findings(route)
