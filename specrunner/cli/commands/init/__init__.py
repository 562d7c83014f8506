import click

from specrunner.cli.workers import start_workers


@click.command("init")
@click.argument("agent", required=False)
@click.option("--ci", type=click.Choice(["gitlab", "jenkins", "github"]), help="Also write this CI server's pipeline.")
def command(agent: str | None, ci: str | None) -> int:
    """Write a first spec for an agent, in specs/.

    AGENT is file.py:name, package.module:name or langgraph.json:graph; by default, each graph in langgraph.json.
    No real model or tool is called, and nothing is overwritten.
    """
    with start_workers({}, (agent,) if agent else ()) as workers:
        from specrunner.cli.commands.init import action

        return action.init(workers.runner, agent, ci)
