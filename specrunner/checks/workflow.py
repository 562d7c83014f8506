from bisect import bisect_left

from specrunner.checks.check import Findings, check, unknown_names
from specrunner.matchers.call import RunCall
from specrunner.matchers.model import Flag, Model, Some, Words, about
from specrunner.matchers.pairing import pair_up
from specrunner.matchers.shortlist import Shortlist
from specrunner.phrasing import listed, shorten
from specrunner.result import Finding
from specrunner.signals import Signal
from specrunner.transcript import ToolRun, Transcript


class Step(Model):
    """One step of a workflow."""

    step: Words = about("The step's name, for reports.", ...)
    tools: Some[RunCall] = about("Tools that must each run without error, in any order.", ...)


class Workflow(Model):
    """A list of steps, in order, or a mapping."""

    list_means = "steps"
    steps: Some[Step] = about("The steps.", ...)
    ordered: Flag = about("Whether each step must be finished before the next begins.", True)


def _finish(step: Step, runs: list[ToolRun], shortlist: Shortlist, start: int) -> tuple[int, list[int]]:
    """Where the step can end at the earliest, using runs from `start` on, or else which of its tools are missing."""

    def paired(end: int) -> dict[int, int]:
        def between(tool: RunCall) -> list[int]:
            pool = shortlist(tool)
            return pool[bisect_left(pool, start) : bisect_left(pool, end)]

        return pair_up(step.tools, runs, RunCall.fits, between)

    owner = paired(len(runs))
    if missing := set(range(len(step.tools))).difference(owner.values()):
        return start, sorted(missing)
    earliest, enough = start + len(owner), max(owner) + 1
    return bisect_left(range(enough), True, earliest, key=lambda end: len(paired(end)) == len(owner)), []


def _why(tool: RunCall, runs: tuple[ToolRun, ...], succeeded: Shortlist, ordered: bool) -> str:
    namesakes = [run for run in runs if run.name == tool.name]
    if not namesakes:
        return "never ran"
    if next(succeeded.fitting(tool), None) is not None:
        return "ran too early, or too seldom" if ordered else "ran too seldom"
    failed = next((run for run in namesakes if run.error is not None), None)
    return f"raised {shorten(failed.error or '')}" if failed else "ran, with other arguments or another result"


@check(
    example="[{step: Search, tools: [search_flights]}, {step: Book and pay, tools: [book, pay]}]",
    needs=Signal.TOOL_RUNS,
)
def workflow(expected: Workflow, seen: Transcript) -> Findings:
    """Each step's tools ran without error, and the steps in order. Names every unfinished step."""
    tools = [
        (tool, ("steps", i, "tools", j)) for i, step in enumerate(expected.steps) for j, tool in enumerate(step.tools)
    ]
    if unknown := unknown_names([(tool.name, at) for tool, at in tools], seen.known_tools):
        yield from unknown
        return
    runs = [run for run in seen.tool_runs if run.error is None]
    shortlist, position = Shortlist(runs), 0
    for index, step in enumerate(expected.steps):
        position, missing = _finish(step, runs, shortlist, position if expected.ordered else 0)
        if missing:
            reasons = listed(
                f"{step.tools[i].name} {_why(step.tools[i], seen.tool_runs, shortlist, expected.ordered)}"
                for i in missing
            )
            cause = f'the step "{step.step}" is unfinished: {reasons}'
            ran = listed(run.name for run in seen.tool_runs)
            yield Finding(cause, ("steps", index, "tools", missing[0]), listed(map(str, step.tools)), ran)
