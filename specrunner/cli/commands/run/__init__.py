from typing import Any

import click

from specrunner.cli import options
from specrunner.cli.workers import start_workers
from specrunner.usage import BadUsage


@click.command("run", cls=options.CommandWithReports)
@options.selecting
@options.sharding
@click.option("--last-failed", is_flag=True, help="Only the tests that failed last time.")
@click.option("-x", "--exit-first", is_flag=True, help="Stop at the first failure.")
@options.jobs
@click.option("--watch", is_flag=True, help="Stay, and rerun the tests that a saved file affects.")
@click.option("--live", is_flag=True, help="Call real models for tests with live, user or judge. This costs money.")
@click.option("--record", is_flag=True, help="The same as --live, and store a recording of each for replay.")
@click.option(
    "--live-jobs",
    type=click.IntRange(1, 256),
    metavar="N",
    help=f"How many tests wait on real models at once. [default: -j, or {options.LIVE_JOBS}]",
)
@click.option("--update", is_flag=True, help="Write the snapshots of tests that fail for no other reason.")
@click.option("--trace", is_flag=True, help="Print each node, model call and tool run, with timings.")
@click.option("--coverage", is_flag=True, help="Report the tools, nodes and edges that were and were not reached.")
@click.option("--langsmith", is_flag=True, help="Send traces to LangSmith. Tests over pulled rows are an experiment.")
@options.reporting
def command(**given: Any) -> int:
    """Run specs. A PATH is a folder, a file, or FILE::name."""
    # Each save would be paid for, or these would be judged on the few tests that it affects.
    for name in ("live", "record", "update", "shard", "last_failed", "exit_first", "min_pass_rate", "min_coverage"):
        if given["watch"] and given[name]:
            raise BadUsage(f"--watch does not go with --{name.replace('_', '-')}.")
    if given["update"] and given["shard"]:
        raise BadUsage("--update does not go with --shard, as the shards would write the same files.")
    with start_workers(given, given["targets"]) as workers:
        from specrunner.cli.commands.run import action

        return action.run(workers, given)
