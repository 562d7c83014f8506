"""What `inspect` does."""

from typing import Any

from specrunner.authoring.discover.subject import InvalidProject, Subject, readings_of, subjects_meant
from specrunner.authoring.discover.survey import Survey
from specrunner.authoring.literal import literal
from specrunner.cli.progress import progress
from specrunner.exit_codes import FAILED, INVALID, PASSED
from specrunner.load.yaml_writer import spec_text
from specrunner.report.agent_parts import agent_lines, section
from specrunner.report.lines import BLANK, Line, lines_of, one_line
from specrunner.report.terminal import Terminal
from specrunner.run.runner import Runner


def inspect(runner: Runner, named: str | None, inputs: tuple[str, ...]) -> int:
    samples = list(map(readings_of, inputs))
    try:
        undescribed = [each for each in subjects_meant(named, "inspect") if not _describe(runner, each, samples)]
    except InvalidProject as invalid:
        Terminal().failures([invalid.result])
        return INVALID
    return FAILED if undescribed else PASSED


def _describe(runner: Runner, subject: Subject, samples: list[list[Any]]) -> bool:
    terminal = Terminal()
    with progress(terminal, f"Trying out {subject.name}") as on_run:
        found = Survey(runner, subject, samples, on_run)
    first = next((trial for trial in found.found if not trial.fault), found.first)
    fault, conditions = first.fault, first.conditions
    terminal.show([BLANK, Line("cause", one_line(subject.name)), BLANK], "")
    if found.outline:
        calls = [call for trial in found.found for call in trial.seen.whole_model_calls()]
        given = spec_text(literal({**conditions.app, **conditions.settings(), "input": conditions.input}))
        trial = section("The trial run was given", lines_of(given.rstrip()))
        terminal.show([*agent_lines(found.outline, calls), *trial], "")
        if fault:
            terminal.say("The trial run stopped early, so prompts and tools may be missing above:\n")
    if fault:
        terminal.trial_fault(fault)
    return found.outline is not None
