import click

from specrunner.cli.workers import start_workers


@click.command("inspect")
@click.argument("agent", required=False)
@click.option(
    "--input", "inputs", multiple=True, metavar="SAMPLE", help="A sample input: text, YAML, or a file that has either."
)
def command(agent: str | None, inputs: tuple[str, ...]) -> int:
    """Show an agent's tools, prompts, models, nodes, input and context.

    AGENT is as for init. No real model or tool is called.
    """
    with start_workers({}, (agent,) if agent else ()) as workers:
        from specrunner.cli.commands.inspect import action

        return action.inspect(workers.runner, agent, inputs)
