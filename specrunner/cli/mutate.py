import click


@click.command("mutate")
def command() -> None:
    raise NotImplementedError
