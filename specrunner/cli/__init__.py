"""The command line. A command imports what it needs when it runs, so that --help is instant."""

import gc
import importlib
import io
import os
import signal
import sys
import traceback
from contextlib import suppress
from typing import NoReturn

import click

from specrunner import __version__, exit_codes, masking
from specrunner.report.lines import lines_of
from specrunner.usage import BadUsage, what_ran_out

_COMMANDS = ("run", "validate", "list", "schema", "init", "inspect", "mutate", "merge", "freeze", "pull")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return importlib.import_module(f"{__name__}.commands.{cmd_name}").command if cmd_name in _COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_run = args and args[0] not in (*_COMMANDS, "-h", "--help", "--version")
        return super().parse_args(ctx, ["run", *args] if is_run else args)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="specrunner", message="%(prog)s %(version)s")
def group() -> None:
    """Test LLM agents by writing YAML.

    `specrunner specs/` is short for `specrunner run specs/`.

    \b
    Exit codes:
      0  passed                           3  a fault in specrunner
      1  a test failed or had an error    5  no test ran
      2  an invalid spec or bad usage     128+N  stopped by signal N
    """


def _tell(message: str) -> None:
    # The log may be on the disk that is full, and the exit code must still say what happened.
    with suppress(OSError):
        click.echo(masking.mask(message), err=True)


def main() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    # Specs make many small objects that live to the end, and the default would look through them again and again.
    gc.set_threshold(100_000)
    masking.learn(os.environ)
    try:
        code = group.main(prog_name="specrunner", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        code = error.exit_code
    except BadUsage as error:
        _tell("Error: " + "\n".join(lines_of(str(error))))
        code = exit_codes.INVALID
    except click.Abort:
        code = exit_codes.stopped_by(signal.SIGINT)
    except OSError as error:
        _tell(f"Error: specrunner could not go on: {what_ran_out(error)}")
        code = exit_codes.OWN_FAULT
    except Exception:
        _tell(f"{traceback.format_exc()}\nThis is a fault in specrunner, not in your specs.")
        code = exit_codes.OWN_FAULT
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # Everything is written and every worker is gone. Taking the interpreter apart would only add time.
    os._exit(code)
