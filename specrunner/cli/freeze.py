from typing import Any

import click

from specrunner.cli import options


@click.command("freeze")
@click.argument("target", metavar="FILE::NAME")
@click.option("-o", "--output", metavar="FILE", help="The new spec. [default: beside FILE, named after the test]")
def command(target: str, output: str | None) -> int:
    """Turn a recording into a scripted test.

    The new test has its responses, mocks and checks filled in, and is run before it is written. No real model is
    called, and no file is overwritten.
    """
    from specrunner.run.nursery import Nursery

    with Nursery() as nursery:
        from specrunner.authoring.freeze import CannotFreeze, freeze
        from specrunner.cli.working import Working
        from specrunner.run.hosts import Stopped

        suite = options.load({"targets": (target,)})
        with Working(nursery, {}) as working:
            try:
                _say(freeze(suite, working.runner, output))
            except CannotFreeze as refusal:
                _say([refusal.cause], refusal.result)
                return refusal.exit_code
            except Stopped:
                return 128 + int(working.signal or 0)
    return 0


def _say(lines: list[str], result: Any = None) -> None:
    from specrunner.masking import mask
    from specrunner.report.explanation import explain
    from specrunner.report.visible import one_line

    for line in [*lines, *(["", *(each.text for each in explain(result, conversation=False))] if result else [])]:
        click.echo(one_line(mask(line)))
