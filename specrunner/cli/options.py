"""Options that several commands share."""

import itertools
import os
import re
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeVar

import click

from specrunner.usage import BadUsage

if TYPE_CHECKING:
    from specrunner.load.selection import Selection, Suite

LIVE_JOBS = 20
F = TypeVar("F", bound=Callable[..., Any])


class CommandWithReports(click.Command):
    """Removes an earlier JUnit report before anything can go wrong, as a CI server would take it for this run's."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        from specrunner.report.files import DEFAULT_JUNIT, ReportFiles

        words = [part for word in args for part in (word.split("=", 1) if word.startswith("--junit=") else [word])]
        named = [path for option, path in itertools.pairwise(words) if option == "--junit"]
        if not ctx.resilient_parsing and {"-h", "--help"}.isdisjoint(args):
            ReportFiles(named[-1] if named else DEFAULT_JUNIT).clear()
        return super().parse_args(ctx, args)


class ShareType(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "share"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Fraction:
        from specrunner.matchers.share import read_share

        return read_share(value) or self.fail("write a number above 0 and up to 1, such as 0.9, or 90%.", param, ctx)


def _read_shard(ctx: click.Context, param: click.Parameter, value: str | None) -> tuple[int, int] | None:
    found = re.fullmatch(r"(\d{1,6})/(\d{1,6})", value or "")
    if value is not None and not (found and 1 <= int(found[1]) <= int(found[2])):
        raise click.BadParameter("write K/N, with K from 1 to N, such as 2/4.")
    return found and (int(found[1]), int(found[2]))


def _all_of(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(function: F) -> F:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


targets = click.argument("targets", nargs=-1, metavar="[PATH]...")
selecting = _all_of(
    targets,
    click.option(
        "-k", "keywords", multiple=True, metavar="TEXT", help="Only tests with this text in their file or name."
    ),
    click.option("--tag", "tags", multiple=True, metavar="TAG", help="Only tests with this tag, or any of these."),
    click.option("--exclude-tag", "excluded_tags", multiple=True, metavar="TAG", help="Leave out tests with this tag."),
)
sharding = click.option(
    "--shard", metavar="K/N", callback=_read_shard, help="Only the Kth of N even shares of the tests."
)
jobs = click.option(
    "-j", "--jobs", type=click.IntRange(1, 256), metavar="N", help="How many tests run at once. [default: all cores]"
)
reporting = _all_of(
    click.option("--junit", metavar="FILE", help="Where JUnit XML goes. [default: specrunner-results/junit.xml]"),
    click.option("--json", metavar="FILE", help="Also write the results as JSON."),
    click.option("--html", metavar="FILE", help="Also write the results as one web page."),
    click.option("--baseline", metavar="FILE", help="List what differs from these earlier JSON results."),
    click.option("--min-pass-rate", type=ShareType(), help="Pass if this share of all tests passes, such as 90%."),
    click.option("--min-coverage", type=ShareType(), help="Fail below this share of tools, nodes and edges reached."),
    click.option("-v", "--verbose", is_flag=True, help="Name each test, and explain tolerated failures."),
)


def selection(given: dict[str, Any]) -> "Selection":
    from specrunner.load.selection import Selection

    if not given["targets"] and not os.path.isdir("specs"):
        raise BadUsage("Name a spec or a folder of specs. To write a first one, run: specrunner init")
    filters = (given.get(name, ()) for name in ("keywords", "tags", "excluded_tags"))
    return Selection(given["targets"] or ("specs",), *filters)


def load(given: dict[str, Any], runnable: bool = True) -> "Suite":
    from specrunner.load.selection import load_suite

    return load_suite(selection(given), runnable)
