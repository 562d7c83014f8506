"""What init, inspect, mutate and freeze have in common."""

from dataclasses import replace
from typing import Any

from specrunner.cli.working import Working
from specrunner.exit_codes import OWN_FAULT, stopped_by
from specrunner.masking import mask_within
from specrunner.report.comparison import Line
from specrunner.report.explanation import BLANK, explain_finding
from specrunner.report.terminal import Terminal
from specrunner.report.visible import one_line
from specrunner.result import Finding
from specrunner.run.processes.hosts import Stopped
from specrunner.run.processes.launcher import Launcher


class Authoring(Working):
    def __init__(self, launcher: Launcher, given: dict[str, Any]) -> None:
        super().__init__(launcher, given)
        self.given, self.terminal = given, Terminal()

    def work(self) -> int:
        raise NotImplementedError

    def until_stopped(self) -> int:
        try:
            code = self.work()
        except Stopped:
            self.say("\nStopped.")
            return stopped_by(self.signal or 0)
        return OWN_FAULT if self.runner.had_own_fault else code

    def say(self, text: str) -> None:
        self.terminal.show([Line("plain", one_line(line)) for line in text.split("\n")], "")

    def show_fault(self, fault: Finding) -> None:
        """Without its place and hint, which are about a spec that the user has never seen."""
        hint = fault.hint if "does not load" in fault.cause or fault.kind == "fault" else ""
        self.terminal.show([*explain_finding(mask_within(replace(fault, place=None, hint=hint))), BLANK])
