from specrunner.checks.check import Findings, check, unknown_names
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

    def findings(self, runs: list[ToolRun]) -> Findings:
        given = [run.args if isinstance(run.args, dict) else {"input": run.args} for run in runs]
        names = list(dict.fromkeys(name for args in given for name in args))
        for index, name in enumerate(self.by or ()):
            if runs and name not in names:
                cause = f"no run of {self.tool} has the argument {name}"
                yield Finding(cause, ("by", index), hint=suggestion(name, names, "Its arguments"), kind="error")
                return
        groups: dict[object, list[int]] = {}
        compared = [{name: args.get(name) for name in self.by or args} for args in given]
        for index, args in enumerate(compared):
            groups.setdefault(identity(args), []).append(index)
        for twins in groups.values():
            if len(twins) > 1:
                cause = f"{shorten(call_text(self.tool, compared[twins[0]]))} ran {len(twins)} times"
                yield Finding(cause, (), "one run", listed(str(runs[index]) for index in twins))


@check(example="[{tool: book_hotel, by: [check_in_date]}]", needs=Signal.TOOL_RUNS)
def unique(expected: Some[Uniqueness], seen: Transcript) -> Findings:
    """No two runs of a tool share these arguments. A run that raised counts, as it may have had its effect."""
    yield from unknown_names([(each.tool, (i, "tool")) for i, each in enumerate(expected)], seen.known_tools)
    for index, each in enumerate(expected):
        runs = [run for run in seen.tool_runs if run.name == each.tool]
        yield from (finding.under(index) for finding in each.findings(runs))
