import click


@click.command("init")
def command() -> None:
    raise NotImplementedError
