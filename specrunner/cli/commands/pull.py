import click

from specrunner.exit_codes import PASSED


@click.command("pull")
@click.argument("dataset")
@click.option("-o", "--output", required=True, metavar="FILE", help="The rows, such as rows.jsonl.")
@click.option("--split", "splits", multiple=True, metavar="NAME", help="Only this split. It can be repeated.")
@click.option("--as-of", default="latest", metavar="TAG|TIME", help="An earlier version of the dataset.")
def command(dataset: str, output: str, splits: tuple[str, ...], as_of: str) -> int:
    """Save a LangSmith dataset as rows for cases.

    DATASET is its name or its id. A run over the rows with --langsmith is an experiment on that dataset. Only a file
    of pulled rows is ever replaced.
    """
    from specrunner.langsmith.pull import pull
    from specrunner.report.terminal import Terminal

    Terminal().say(pull(dataset, output, splits, as_of))
    return PASSED
