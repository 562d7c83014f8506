from typing import Any

import click

from specrunner.cli import options


@click.command("merge", cls=options.CommandWithReports)
@click.argument("files", nargs=-1, required=True, metavar="RESULTS.json...")
@options.reporting
def command(files: tuple[str, ...], **given: Any) -> int:
    """Join the JSON results of all shards, and apply the gates to the whole."""
    from specrunner.cli.reports import Reports
    from specrunner.report.json_results import read_results
    from specrunner.run.merge import merge

    reports = Reports(given, files)
    runs = {path: read_results(path) for path in files}
    return reports.publish(merge(runs, given["min_pass_rate"], given["min_coverage"]))
