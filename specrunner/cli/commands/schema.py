import click


@click.command("schema")
@click.argument("kind", type=click.Choice(["spec", "project", "results"]), default="spec")
def command(kind: str) -> None:
    """Print the JSON Schema of a spec, of specrunner.yaml or of JSON results."""
    from specrunner.spec.schema import published

    click.echo(published(kind).read_bytes(), nl=False)
