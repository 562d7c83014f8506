from typing import Any

import click

from specrunner.cli import options
from specrunner.cli.workers import start_workers


@click.command("mutate")
@options.selecting
@click.option("--min-score", type=options.ShareType(), help="Exit 1 below this share of breaks noticed, such as 0.9.")
@options.jobs
@click.option("-v", "--verbose", is_flag=True, help="Also list the noticed breaks, each with its test.")
def command(**given: Any) -> int:
    """Break the agent on purpose, and list the breaks that no test notices.

    No file is changed, and no real model is called.
    """
    with start_workers(given, given["targets"]) as workers:
        from specrunner.cli.commands.mutate import action

        return action.mutate(workers, given)
