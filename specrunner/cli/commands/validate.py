from typing import Any

import click

from specrunner.cli import options
from specrunner.exit_codes import INVALID, NO_TESTS, PASSED


@click.command("validate")
@options.targets
def command(**given: Any) -> int:
    """Check specs against the format, without running any agent."""
    from specrunner.phrasing import counted
    from specrunner.report.terminal import Terminal

    suite, terminal = options.load(given, runnable=False), Terminal()
    terminal.failures(suite.invalid)
    if suite.invalid:
        terminal.write(f"\nInvalid: {len(suite.invalid):,} of {counted(len(suite.files), 'file')}.\n")
        return INVALID
    if not suite.files:
        terminal.say("No specs found.")
        return NO_TESTS
    terminal.say(f"Valid: {counted(len(suite.files), 'file')}, {counted(len(suite.tests), 'test')}.")
    return PASSED
