"""Which of each agent's tools, nodes and edges the tests reached."""

from collections.abc import Iterable
from fractions import Fraction

from specrunner.matchers.share import percent
from specrunner.phrasing import listed
from specrunner.result import WHOLE_RUN, AgentCoverage, Case, Finding, Result
from specrunner.transcript import Outline


def measure(outlines: dict[str, Outline], results: list[Result]) -> list[AgentCoverage]:
    measured = []
    for agent, outline in sorted(outlines.items()):
        seen = [result.transcript for result in results if result.case.agent == agent and result.transcript]
        ran = {run.name for each in seen for run in each.tool_runs}
        visited = {node.name for each in seen for node in each.nodes}
        taken = {edge for each in seen for edge in each.edges}
        # A branch that ends before its siblings has no next step, but an edge that is a node's only way on was taken.
        sources = [source for source, _ in outline.edges]
        taken |= {
            (source, target)
            for source, target in outline.edges
            if target == "__end__" and source in visited and sources.count(source) == 1
        }
        tools = {tool.name: tool.name in ran for tool in outline.tools}
        nodes = {node: node in visited for node in outline.nodes}
        measured.append(AgentCoverage(agent, tools, nodes, {f"{a} -> {b}": (a, b) in taken for a, b in outline.edges}))
    return measured


def join(parts: Iterable[AgentCoverage]) -> list[AgentCoverage]:
    joined: dict[str, AgentCoverage] = {}
    for part in parts:
        whole = joined.setdefault(part.agent, AgentCoverage(part.agent, {}, {}, {}))
        for into, reached in ((whole.tools, part.tools), (whole.nodes, part.nodes), (whole.edges, part.edges)):
            into |= {name: is_reached or into.get(name, False) for name, is_reached in reached.items()}
    return [joined[agent] for agent in sorted(joined)]


def coverage_gate(coverage: list[AgentCoverage], threshold: Fraction) -> Result:
    parts = [pair for each in coverage for kind in (each.tools, each.nodes, each.edges) for pair in kind.items()]
    missed = [name for name, is_reached in parts if not is_reached]
    share = Fraction(len(parts) - len(missed), len(parts) or 1)
    standing = (
        f"{len(parts) - len(missed)} of {len(parts)} tools, nodes and edges were reached ({percent(share, threshold)}), "
        f"and {percent(threshold)} is needed"
    )
    case = Case(WHOLE_RUN, "Coverage")
    if share >= threshold:
        return Result(case, "passed", note=f"{standing}.", score=float(share))
    return Result(
        case, "failed", (Finding(f"coverage: {standing}", hint=f"Not reached: {listed(missed)}."),), score=float(share)
    )
