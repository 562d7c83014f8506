"""Wires `freeze` to the runner and the terminal."""

from specrunner import exit_codes
from specrunner.authoring.freeze import CannotFreeze, freeze
from specrunner.cli import options
from specrunner.cli.authoring import Authoring
from specrunner.report.explanation import BLANK, explain


class Freezing(Authoring):
    def work(self) -> int:
        try:
            self.say(
                "\n".join(freeze(options.load({"targets": (self.given["target"],)}), self.runner, self.given["output"]))
            )
        except CannotFreeze as refusal:
            self.say(refusal.cause)
            self.terminal.show([BLANK, *explain(refusal.result, conversation=False)] if refusal.result else [], "")
            return refusal.exit_code
        return exit_codes.PASSED
