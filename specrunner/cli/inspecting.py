"""Wires `inspect` to the runner and the terminal."""

from specrunner.authoring.new_project import NoAgent, agents_meant
from specrunner.authoring.spec_text import spec_text
from specrunner.authoring.survey import survey
from specrunner.cli.authoring import Authoring
from specrunner.cli.options import refusing
from specrunner.exit_codes import FAILED, PASSED
from specrunner.report.agent_parts import agent_lines, section
from specrunner.report.comparison import Line
from specrunner.report.explanation import BLANK
from specrunner.report.visible import lines_of, one_line


class Inspecting(Authoring):
    def work(self) -> int:
        with refusing(NoAgent):
            agents = agents_meant(self.given["agent"], "inspect")
        undescribed = [agent for agent in agents if not self._describe(agent)]
        return FAILED if undescribed else PASSED

    def _describe(self, agent: str) -> bool:
        found = survey(self.runner, agent, with_tools=False)
        fault = found.routes[0].fault
        self.terminal.show([Line("cause", one_line(agent)), BLANK], "")
        if found.outline:
            calls = [call for take in found.routes for call in take.seen.whole_model_calls()]
            given = spec_text({**found.scene.settings(), "input": found.scene.input})
            trial = section("The trial run was given", lines_of(given.rstrip()))
            self.terminal.show([*agent_lines(found.outline, calls), *trial], "")
            if fault:
                self.say("The trial run stopped early, so prompts and tools may be missing above:\n")
        if fault:
            self.show_fault(fault)
        return found.outline is not None
