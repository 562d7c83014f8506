import click

from specrunner.cli.workers import start_workers
from specrunner.exit_codes import PASSED


@click.command("freeze")
@click.argument("target", metavar="FILE::NAME")
@click.option("-o", "--output", metavar="FILE", help="The new spec. [default: beside FILE, named after the test]")
def command(target: str, output: str | None) -> int:
    """Turn a recording into a scripted test.

    The new test has its responses, mocks and checks filled in, and is run before it is written. No real model is
    called, and no file is overwritten.
    """
    with start_workers({}, (target,)) as workers:
        from specrunner.authoring.freeze.freezer import CannotFreeze, freeze
        from specrunner.report.explanation import explain
        from specrunner.report.lines import BLANK
        from specrunner.report.terminal import Terminal

        terminal = Terminal()
        try:
            terminal.say(freeze(workers.load({"targets": (target,)}), workers.runner, output))
        except CannotFreeze as refusal:
            terminal.say(refusal.cause)
            if refusal.result:
                terminal.show([BLANK, *explain(refusal.result, conversation=False)], "")
            return refusal.exit_code
        return PASSED
