from typing import Any

import click

from specrunner.cli import options
from specrunner.exit_codes import INVALID, NO_TESTS, PASSED


@click.command("list")
@options.selecting
@options.sharding
@click.option("-v", "--verbose", is_flag=True, help="Also show tags, and reasons to skip.")
def command(**given: Any) -> int:
    """Name the tests that would run, one a line."""
    from specrunner.report.lines import one_line
    from specrunner.report.terminal import Terminal

    suite, terminal = options.load(given, runnable=False), Terminal()
    if given["shard"]:
        suite.keep_shard(*given["shard"])
    for test in suite.tests:
        notes = [*(f"#{tag}" for tag in test.case.tags), *([f"(skipped: {test.skip})"] if test.skip else [])]
        line = "  ".join([test.case.id, *notes]) if given["verbose"] else test.case.id
        terminal.write(f"{one_line(line)}\n", flush=False)
    terminal.failures(suite.invalid)
    return INVALID if suite.invalid else PASSED if suite.tests else NO_TESTS
