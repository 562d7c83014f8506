import click


@click.command("freeze")
def command() -> None:
    raise NotImplementedError
