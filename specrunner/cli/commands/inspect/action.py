"""What `inspect` does."""

from specrunner.authoring.discover.agents import agents_meant
from specrunner.authoring.discover.survey import Survey
from specrunner.authoring.literal import literal
from specrunner.exit_codes import FAILED, PASSED
from specrunner.load.yaml_writer import spec_text
from specrunner.report.agent_parts import agent_lines, section
from specrunner.report.lines import BLANK, Line, lines_of, one_line
from specrunner.report.terminal import Terminal
from specrunner.run.runner import Runner


def inspect(runner: Runner, named: str | None) -> int:
    undescribed = [agent for agent in agents_meant(named, "inspect") if not _describe(runner, agent)]
    return FAILED if undescribed else PASSED


def _describe(runner: Runner, agent: str) -> bool:
    terminal = Terminal()
    found = Survey(runner, agent, with_tools=False)
    fault = found.routes[0].fault
    terminal.show([Line("cause", one_line(agent)), BLANK], "")
    if found.outline:
        calls = [call for route in (*found.routes, *found.tools) for call in route.seen.whole_model_calls()]
        given = spec_text(
            literal({**found.conditions.app, **found.conditions.settings(), "input": found.conditions.input})
        )
        trial = section("The trial run was given", lines_of(given.rstrip()))
        terminal.show([*agent_lines(found.outline, calls), *trial], "")
        if fault:
            terminal.say("The trial run stopped early, so prompts and tools may be missing above:\n")
    if fault:
        terminal.trial_fault(fault)
    return found.outline is not None
