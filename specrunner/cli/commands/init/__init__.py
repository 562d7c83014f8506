import click

from specrunner.cli.workers import start_workers


@click.command("init")
@click.argument("agent", required=False)
@click.option(
    "--input", "inputs", multiple=True, metavar="SAMPLE", help="A sample input: text, YAML, or a file that has either."
)
@click.option("--ci", type=click.Choice(["gitlab", "jenkins", "github"]), help="Also write this CI server's pipeline.")
def command(agent: str | None, inputs: tuple[str, ...], ci: str | None) -> int:
    """Write a first spec for an agent, with its snapshots, in specs/.

    AGENT is file.py:name, file.py:Class.method, package.module:name or langgraph.json:graph. By default it is the agent
    of specrunner.yaml, or else each graph in langgraph.json.
    No real model or tool is called, and nothing is overwritten.
    """
    with start_workers({}, (agent,) if agent else ()) as workers:
        from specrunner.cli.commands.init import action

        return action.init(workers.runner, agent, inputs, ci)
