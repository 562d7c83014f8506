"""Progress, failures and the summary, for a terminal or a CI log."""

import os
import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from specrunner.failures import LoadFailure
from specrunner.masking import mask, mask_within
from specrunner.phrasing import counted, listed
from specrunner.report.explanation import explain, explain_finding, verdict_lines, without_repeated_changes
from specrunner.report.files import is_on_github
from specrunner.report.lines import BLANK, Line, lines_of, one_line
from specrunner.report.summary import conclusion, tally
from specrunner.result import AgentCoverage, Finding, RecordedNote, Result, Run
from specrunner.source import shown_path

_COLOURS = {"cause": "1", "place": "36", "caret": "1;31", "expected": "32", "actual": "31", "hint": "33", "dim": "2"}
_COLOURS |= {"removed": _COLOURS["expected"], "added": _COLOURS["actual"]}
_LABELS = {
    "passed": (".", "32"),
    "failed": ("F", "1;31"),
    "error": ("E", "1;31"),
    "invalid": ("E", "1;31"),
    "skipped": ("s", "33"),
    "not_run": ("-", "33"),
    "tolerated": ("t", "33"),
}
_MARKS_PER_LINE = 80
_LAST_OUTPUT_LINES = 20
_MOST_SKIPS = 10


class Terminal:
    """Standard output, with secrets masked."""

    def __init__(self, verbose: bool = False) -> None:
        self.verbose = verbose
        is_screen = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        is_forced = os.environ.get("FORCE_COLOR", "0") not in ("", "0")
        self._coloured = (is_screen or is_forced) and not os.environ.get("NO_COLOR")
        self._on_github = is_on_github()
        self._done = self._total = 0
        self._flushed = 0.0

    def write(self, text: str, flush: bool = True) -> None:
        # GitHub's runner obeys ##[command] anywhere in a line of the log.
        text = text.replace("##[", "## [") if self._on_github else text
        # A reader that has gone away, such as `head`, must not cost the reports.
        with suppress(OSError):
            sys.stdout.write(mask(text))
            if flush:
                sys.stdout.flush()

    def paint(self, text: str, colour: str | None) -> str:
        return f"\x1b[{colour}m{text}\x1b[0m" if self._coloured and colour and text else text

    def show(self, lines: Iterable[Line], indent: str = "  ") -> None:
        painted = (self.paint(line.text, _COLOURS.get(line.style)) for line in lines)
        self.write("".join(f"{indent}{text}\n" if text else "\n" for text in painted))

    def say(self, text: str) -> None:
        self.write("".join(f"{one_line(line)}\n" for line in text.split("\n")))

    def trial_fault(self, fault: Finding) -> None:
        """Without its place and most hints, which are about a spec that the user has never seen."""
        hint = fault.hint if isinstance(fault, LoadFailure) or fault.kind == "fault" else ""
        self.show([*explain_finding(mask_within(replace(fault, place=None, hint=hint))), BLANK])

    def begin(self, total: int) -> None:
        self._done, self._total = 0, total

    def progress(self, result: Result) -> None:
        self._done += 1
        if self.verbose:
            self.write(f"{self._title(result)} {self.paint(f'({result.seconds:.2f} s)', '2')}\n")
            return
        mark, colour = _LABELS[result.outcome]
        ends_line = self._done % _MARKS_PER_LINE == 0 or self._done == self._total
        is_due = ends_line or time.monotonic() - self._flushed > 0.05
        self._flushed = time.monotonic() if is_due else self._flushed
        self.write(self.paint(mark, colour) + (f" {self._done}/{self._total}\n" if ends_line else ""), is_due)

    def _title(self, result: Result) -> str:
        label = result.label
        name = result.case.file if result.outcome == "invalid" else result.case.id
        return f"{self.paint(label.upper().replace('_', ' '), _LABELS[label][1])} {one_line(name)}"

    def failures(self, results: Iterable[Result]) -> None:
        """Tests that fail for one and the same reason, such as an agent that does not load, are explained once."""
        alike: dict[object, list[Result]] = {}
        for number, result in enumerate(results):
            if result.is_red or ((result.tolerated or result.is_known_bug) and self.verbose):
                alike.setdefault(_reason(result) or number, []).append(result)
        shown: dict[str, str] = {}
        for first, *others in alike.values():
            self.write(f"\n{self._title(first)}\n\n")
            is_a_change = all(each.change for each in first.findings)
            self.show([*explain(without_repeated_changes(first, shown), conversation=not is_a_change), *_output(first)])
            if others:
                names = listed((each.case.name if each.case.parent else each.case.file for each in others), 5)
                self.show([BLANK, Line("cause", one_line(f"The same goes for {len(others):,} more: {names}"))])

    def finish(self, run: Run) -> None:
        if self._done < self._total and self._done % _MARKS_PER_LINE and not self.verbose:
            self.write("\n")
        self.failures(run.results)
        noted = [result for result in run.tests if result.outcome == "skipped"]
        untried = [result for result in run.tests if result.note.endswith(RecordedNote.UNTRIED)]
        shown = noted if self.verbose else noted[:_MOST_SKIPS]
        judged = [result for result in run.tests if result.verdicts and result.outcome == "passed"]
        listing = [
            *shown,
            *judged,
            *(each for each in untried if each not in judged),
            *(gate for gate in run.gates if not gate.is_red),
        ]
        self.write("\n" if listing else "")
        for result in listing:
            self.write(f"{self._title(result)}\n")
            self.show([*verdict_lines(result), *([Line("dim", one_line(result.note))] if result.note else [])])
        if len(noted) > len(shown):
            self.write(f"... and {len(noted) - len(shown):,} more skipped. -v lists them.\n")
        for each in run.coverage:
            self.show(coverage_lines(each), "")
        self.show(_real_model_lines(run), "")

    def unused_recordings(self, paths: Sequence[str]) -> None:
        if paths:
            shown = paths if self.verbose else paths[:_MOST_SKIPS]
            self.say(f"\nNo test uses {counted(len(paths), 'recording')}, which can be deleted:")
            self.say("\n".join(f"  {shown_path(path)}" for path in shown))
            if len(paths) > len(shown):
                self.say(f"  ... and {len(paths) - len(shown):,} more. -v lists them.")

    def summary(self, run: Run) -> None:
        status, sentence = conclusion(run)
        colour = {"failed": "1;31", "passed": "1;32"}.get(status, "33")
        self.write(f"\n{self.paint(sentence, colour)}\n{self.paint(f'{tally(run)} in {run.seconds:.1f} s', colour)}\n")


def _reason(result: Result) -> object:
    """What it may have in common with other tests."""
    if result.status == "error" and not (result.transcript and result.transcript.turns):
        return repr(result.findings)
    if all(each.change for each in result.findings):
        return frozenset(each.change for each in result.findings)
    return "snapshot" if [(each.kind, each.at[-1:]) for each in result.findings] == [("stale", ("snapshot",))] else None


def _output(result: Result) -> list[Line]:
    if not result.output.strip():
        return []
    lines = lines_of(result.output.rstrip())
    title = "What the agent printed" + (", last lines:" if len(lines) > _LAST_OUTPUT_LINES else ":")
    return [BLANK, Line("dim", title), *(Line("dim", f"| {line[:500]}") for line in lines[-_LAST_OUTPUT_LINES:])]


def coverage_lines(coverage: AgentCoverage) -> list[Line]:
    lines = [BLANK, Line("cause", one_line(f"Coverage of {coverage.agent}"))]
    for kind, parts in coverage.parts.items():
        text = f"  {kind}s  {list(parts.values()).count(True)} of {len(parts)}"
        if missed := [name for name, is_reached in parts.items() if not is_reached]:
            lines.append(Line("hint", one_line(f"{text}; not reached: {listed(missed)}")))
        elif parts:
            lines.append(Line("plain", text))
    return lines if len(lines) > 2 else [*lines, Line("dim", "  no tools, nodes or edges were found in it")]


def _real_model_lines(run: Run) -> list[Line]:
    lines = []
    for source, title in (("live", "Tokens spent"), ("recording", "Tokens replayed, at no cost")):
        spent: Counter[str] = Counter()
        for result in run.tests:
            if result.metrics and result.metrics.model_source == source:
                spent.update(result.metrics.tokens)
        if spent:
            by_role = ", ".join(f"{role} {spent[role]:,}" for role in ("agent", "user", "judge"))
            lines.append(f"{title}: {by_role}")
    if recorded := len([result for result in run.tests if isinstance(result.note, RecordedNote)]):
        lines.append(f"Wrote {counted(recorded, 'recording')} to _recordings/. Commit them with the specs.")
    return [BLANK, *(Line("plain", line) for line in lines)] if lines else []
