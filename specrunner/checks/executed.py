from specrunner.checks.bans import path_findings
from specrunner.checks.check import Findings, check, unknown_names
from specrunner.matchers.path import RunPath
from specrunner.signals import Signal
from specrunner.transcript import Transcript


@check(example="[{name: get_weather, result: {contains: sunny}}]", needs=Signal.TOOL_RUNS)
def executed(expected: RunPath, seen: Transcript) -> Findings:
    """The tools that really ran, mocked or not, sub-agents' included. One that a tool calls counts only for bans."""
    yield from unknown_names(expected.names(), seen.known_tools) or path_findings(
        expected, seen.tool_runs, seen, seen.inner_runs
    )
