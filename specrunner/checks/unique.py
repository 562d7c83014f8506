from typing import Any

from specrunner.checks.check import Findings, check, unknown_names
from specrunner.checks.received import as_received, is_open, schema_of
from specrunner.matchers.model import Model, OneOrMany, Some, Words, about
from specrunner.matchers.values import identity
from specrunner.phrasing import call_text, listed, shorten, suggestion
from specrunner.result import Finding
from specrunner.signals import Signal
from specrunner.transcript import ToolRun, Transcript


class Uniqueness(Model):
    """A tool that must not run twice for the same thing."""

    tool: Words = about("The tool's name.", ...)
    by: OneOrMany[Words] | None = about("The arguments to compare. All of them when left out.")

    def findings(self, seen: Transcript) -> Findings:
        runs = [run for run in (*seen.tool_runs, *seen.inner_runs) if run.name == self.tool]
        schema = schema_of(self.tool, seen)
        forms = [[_by_name(run) for run in form] for form in as_received(runs, seen)]
        names = list(dict.fromkeys([*schema.get("properties", ()), *(name for args in forms[-1] for name in args)]))
        for index, name in enumerate(self.by or ()):
            if name not in names and (runs or not is_open(schema)):
                cause = f"no run of {self.tool} has the argument {name}" if runs else f"{self.tool} takes no {name}"
                yield Finding(cause, ("by", index), hint=suggestion(name, names, "Its arguments"), kind="error")
                return
        yield from next(filter(None, (list(self._repeats(form, runs)) for form in forms)), ())

    def _repeats(self, given: list[dict[str, Any]], runs: list[ToolRun]) -> Findings:
        groups: dict[object, list[int]] = {}
        compared = [{name: args.get(name) for name in self.by or args} for args in given]
        for index, args in enumerate(compared):
            groups.setdefault(identity(args), []).append(index)
        for twins in groups.values():
            if len(twins) > 1:
                cause = f"{shorten(call_text(self.tool, compared[twins[0]]))} ran {len(twins)} times"
                yield Finding(cause, (), "one run", listed(str(runs[index]) for index in twins))


def _by_name(run: ToolRun) -> dict[str, Any]:
    return run.args if isinstance(run.args, dict) else {"input": run.args}


@check(example="[{tool: book_hotel, by: [check_in_date]}]", needs=Signal.TOOL_RUNS)
def unique(expected: Some[Uniqueness], seen: Transcript) -> Findings:
    """No two runs of a tool share these arguments. A run that raised counts, as it may have had its effect."""
    yield from unknown_names([(each.tool, (i, "tool")) for i, each in enumerate(expected)], seen.known_tools)
    for index, each in enumerate(expected):
        yield from (finding.under(index) for finding in each.findings(seen))
