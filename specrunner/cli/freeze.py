from typing import Any

import click


@click.command("freeze")
@click.argument("target", metavar="FILE::NAME")
@click.option("-o", "--output", metavar="FILE", help="The new spec. [default: beside FILE, named after the test]")
def command(**given: Any) -> int:
    """Turn a recording into a scripted test.

    The new test has its responses, mocks and checks filled in, and is run before it is written. No real model is
    called, and no file is overwritten.
    """
    from specrunner.run.processes.launcher import Launcher

    with Launcher() as launcher:
        from specrunner.cli.freezing import Freezing

        with Freezing(launcher, given) as freezing:
            return freezing.until_stopped()
