import click

from specrunner.cli.workers import start_workers


@click.command("inspect")
@click.argument("agent", required=False)
def command(agent: str | None) -> int:
    """Show an agent's tools, prompts, models, nodes, input and context.

    AGENT is file.py:name, package.module:name or langgraph.json:graph; by default, each graph in langgraph.json.
    No real model or tool is called.
    """
    with start_workers({}, (agent,) if agent else ()) as workers:
        from specrunner.cli.commands.inspect import action

        return action.inspect(workers.runner, agent)
