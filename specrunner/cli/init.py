from typing import Any

import click


@click.command("init")
@click.argument("agent", required=False)
@click.option("--ci", type=click.Choice(["gitlab", "jenkins", "github"]), help="Also write this CI server's pipeline.")
def command(**given: Any) -> int:
    """Write a first spec for an agent, in specs/.

    AGENT is file.py:name, package.module:name or langgraph.json:graph; by default, each graph in langgraph.json.
    No real model or tool is called, and nothing is overwritten.
    """
    from specrunner.run.processes.launcher import Launcher

    with Launcher() as launcher:
        from specrunner.cli.starting import Starting

        with Starting(launcher, given) as starting:
            return starting.until_stopped()
