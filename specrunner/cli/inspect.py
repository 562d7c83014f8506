from typing import Any

import click


@click.command("inspect")
@click.argument("agent", required=False)
def command(**given: Any) -> int:
    """Show an agent's tools, prompts, models, nodes, input and context.

    AGENT is file.py:name, package.module:name or langgraph.json:graph; by default, each graph in langgraph.json.
    No real model or tool is called.
    """
    from specrunner.run.processes.launcher import Launcher

    with Launcher() as launcher:
        from specrunner.cli.inspecting import Inspecting

        with Inspecting(launcher, given) as inspecting:
            return inspecting.until_stopped()
