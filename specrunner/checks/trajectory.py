from specrunner.checks.bans import path_findings
from specrunner.checks.check import Findings, check, unknown_names
from specrunner.matchers.path import CallPath
from specrunner.signals import Signal
from specrunner.transcript import Transcript


@check(
    example="{mode: in_order, tools: [{name: get_weather, args: {city: Seoul}}], never: [get_population]}",
    needs=Signal.MODEL_CALLS,
)
def trajectory(expected: CallPath, seen: Transcript) -> Findings:
    """The tools that any model asked for, sub-agents included. A structured response is not one."""
    # A scripted model may ask for a tool that does not exist, on purpose.
    known = tuple(dict.fromkeys((*seen.known_tools, *(call.name for call in seen.tool_calls))))
    yield from unknown_names(expected.names(), known) or path_findings(expected, seen.tool_calls, seen)
