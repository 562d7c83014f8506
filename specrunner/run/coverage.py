"""Which of each agent's tools, nodes and edges the tests reached."""

from collections.abc import Iterable
from fractions import Fraction

from specrunner.matchers.share import percent
from specrunner.phrasing import listed
from specrunner.result import WHOLE_RUN, AgentCoverage, Case, Finding, Result
from specrunner.transcript import Outline, Transcript


def measure(outlines: dict[str, Outline], results: list[Result]) -> list[AgentCoverage]:
    measured = []
    for agent, outline in sorted(outlines.items()):
        seen = [result.transcript for result in results if result.case.agent == agent and result.transcript]
        visited = {node.name for each in seen for node in each.nodes}
        nodes = {node: node in visited for node in outline.nodes}
        measured.append(AgentCoverage(agent, _tools(outline, seen), nodes, _edges(outline, seen)))
    return measured


def _tools(outline: Outline, seen: list[Transcript]) -> dict[str, bool]:
    """Tools that the agent makes while it runs are in no outline, but a model is offered them."""
    calls = [call for each in seen for call in each.model_calls]
    own = {tool.name for tool in outline.tools}
    offered = {name for call in calls for name in call.tools}
    reached = {run.name for each in seen for run in each.tool_runs}.union(*map(_answered, seen))
    # Output is asked for by offering its schema as a tool, as a rule the only one, to which nothing answers.
    delivering = (call.reply for call in calls if call.reply and (call.structured or len(call.tools) == 1))
    schemas = {asked.name for reply in delivering for asked in reply.tool_calls} - reached
    # A tool may be a bare schema with no code to run, so those that were not found count once they are asked for.
    reached |= {asked.name for each in seen for asked in each.tool_calls} - own
    return {name: name in reached for name in sorted(own | offered.difference(schemas, outline.output_tools))}


def _answered(seen: Transcript) -> set[str]:
    """Middleware or a node may carry a tool out in place of its code. A refusal is answered as an error."""
    answered, waiting = set(), []
    for message in seen.messages:
        if message.role != "tool":
            waiting = [call.name for call in message.tool_calls]
        elif waiting:
            waiting.remove(name := message.name if message.name and message.name in waiting else waiting[0])
            if message.status != "error":
                answered.add(name)
    return answered & {call.name for call in seen.tool_calls}


def _edges(outline: Outline, seen: list[Transcript]) -> dict[str, bool]:
    """The edges that the graph declares, and those that tests took along routes that name no targets."""
    # Of a graph that is hidden in a function, only the edges taken are known, and they would always look complete.
    taken = {edge for each in seen for edge in each.edges} if outline.edges else set()
    sources = {"__start__", *outline.nodes, *(f"{node.rpartition('/')[0]}/__start__" for node in outline.nodes)}
    edges = {*outline.edges, *(edge for edge in taken if edge[0] in sources)}
    return {f"{source} -> {target}": (source, target) in taken for source, target in sorted(edges)}


def join(parts: Iterable[AgentCoverage]) -> list[AgentCoverage]:
    joined: dict[str, AgentCoverage] = {}
    for part in parts:
        whole = joined.setdefault(part.agent, AgentCoverage(part.agent, {}, {}, {}))
        for into, reached in zip(whole.parts.values(), part.parts.values(), strict=True):
            into |= {name: is_reached or into.get(name, False) for name, is_reached in reached.items()}
    return [joined[agent] for agent in sorted(joined)]


def coverage_gate(coverage: list[AgentCoverage], results: list[Result], threshold: Fraction) -> Result:
    case = Case(WHOLE_RUN, "Coverage")
    total = sum(len(parts) for each in coverage for parts in each.parts.values())
    if not total:
        cause = "coverage: there is nothing to measure, as no test ran an agent with tools or a graph"
        return Result(case, "failed", (Finding(cause),), score=0)
    if unmeasured := {result.case.agent for result in results} - {"", *(each.agent for each in coverage)}:
        cause = f"coverage: {listed(sorted(unmeasured))} could not be measured, which would flatter the share"
        hint = "Have one of its tests run under --coverage, or leave its tests out, as with --exclude-tag."
        return Result(case, "failed", (Finding(cause, hint=hint),), score=0)
    missed = {each.agent: _missed(each) for each in coverage}
    reached = total - sum(map(len, missed.values()))
    share = Fraction(reached, total)
    standing = (
        f"{reached:,} of {total:,} tools, nodes and edges were reached ({percent(share, threshold)}), "
        f"and {percent(threshold)} is needed"
    )
    if share >= threshold:
        return Result(case, "passed", note=f"{standing}.", score=float(share))
    hint = "\n".join(f"Not reached in {agent}: {listed(parts)}." for agent, parts in missed.items() if parts)
    return Result(case, "failed", (Finding(f"coverage: {standing}", hint=hint),), score=float(share))


def _missed(coverage: AgentCoverage) -> list[str]:
    return [f"{kind} {name}" for kind, parts in coverage.parts.items() for name in parts if not parts[name]]
