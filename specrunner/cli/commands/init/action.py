"""What `init` does."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from specrunner.authoring.discover.subject import FOLDER, InvalidProject, Subject, readings_of, subjects_meant
from specrunner.authoring.discover.survey import Survey
from specrunner.authoring.init import files
from specrunner.authoring.init.confirm import confirm
from specrunner.authoring.init.pipelines import SERVERS, Installation
from specrunner.authoring.init.starter import SCHEMA_FILE, Starter, draft_starter
from specrunner.authoring.trials import Prober
from specrunner.cli.progress import progress
from specrunner.exit_codes import FAILED, INVALID, PASSED
from specrunner.phrasing import counted, listed, shorten
from specrunner.report.terminal import Terminal
from specrunner.run.runner import Runner
from specrunner.run.snapshots import Snapshots
from specrunner.source import Problem
from specrunner.spec.schema import published
from specrunner.usage import BadUsage

_WHERE_TO_FIX = "Settings that the agent needs, such as env, files and mocks, go in specrunner.yaml."


def init(runner: Runner, named: str | None, inputs: tuple[str, ...], ci: str | None) -> int:
    terminal = Terminal()
    is_new = not os.path.lexists(FOLDER)
    try:
        os.makedirs(FOLDER, exist_ok=True)
        subjects, samples = subjects_meant(named, "init"), list(map(readings_of, inputs))
        if hosts := subjects[0].shared.allow_hosts:
            terminal.say(f"The trial runs may connect to {listed(hosts)}, as specrunner.yaml allows.")
        failed = [each.name for each in subjects if not _write_spec(runner, terminal, each, samples)]
        return _conclude(terminal, failed, len(subjects), ci)
    except InvalidProject as invalid:
        terminal.failures([invalid.result])
        return INVALID
    except Problem as problem:
        raise BadUsage(f"The snapshots in {FOLDER}/ cannot be read: {problem.cause}. {problem.hint}") from None
    except OSError as error:
        raise BadUsage(f"{error.filename} cannot be written: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            if is_new:
                os.rmdir(FOLDER)


def _conclude(terminal: Terminal, failed: list[str], agents: int, ci: str | None) -> int:
    if any(name.endswith(".yaml") and name != "specrunner.yaml" for name in os.listdir(FOLDER)):
        _create(terminal, f"{FOLDER}/{SCHEMA_FILE}", published("spec").read_bytes(), "for completion in editors")
    if failed:
        terminal.say(f"\nNo test passes for {listed(failed)}. The causes are above.")
        terminal.say("To try again, delete any draft, and give a sample input: --input TEXT, or --input '{key: value}'")
        terminal.say(_WHERE_TO_FIX)
    if len(failed) == agents:
        return FAILED
    if ci:
        (template, path), installation = SERVERS[ci], Installation.of(Path())
        _create(terminal, path, installation.fill(template).encode(), installation.summary)
    terminal.say(f"\nRun the tests:          specrunner {FOLDER}/")
    terminal.say(f"Accept a change:        specrunner {FOLDER}/ --update")
    terminal.say(f"See what they'd miss:   specrunner mutate {FOLDER}/")
    return PASSED


def _write_spec(runner: Runner, terminal: Terminal, subject: Subject, samples: list[list[Any]]) -> bool:
    """Whether the agent has a spec with a passing test afterwards."""
    path = files.spec_path(subject.name, FOLDER)
    if os.path.lexists(path):
        terminal.say(f"Kept {path}, which is already there.")
        return True
    runner.snapshots = Snapshots(updates=True)
    with progress(terminal, f"Trying out {subject.name}") as on_run:
        found = Survey(runner, subject, samples, on_run)
    if found.first.fault and not found.outline:
        terminal.say(f"Nothing was written for {subject.name}:\n")
        terminal.trial_fault(found.first.fault)
        return False
    starter = draft_starter(found)
    if starter.passing:
        with progress(terminal, f"Checking {counted(len(starter.passing), 'test')}") as on_run:
            tests = confirm(starter, Prober(runner, on_run), os.path.abspath(path))
        runner.snapshots.store_spec(tests)
    drafts = len(starter.tests) - len(starter.passing)
    parts = [counted(len(starter.passing), "passing test")] * bool(starter.passing)
    parts += [counted(drafts, "skipped draft")] * bool(drafts)
    _create(terminal, path, starter.text.encode(), f"{' and '.join(parts)} of {subject.name}")
    _say_what_is_missing(terminal, starter, found)
    return bool(starter.passing)


def _say_what_is_missing(terminal: Terminal, starter: Starter, found: Survey) -> None:
    causes = set()
    for test in starter.tests:
        if test.fault:
            terminal.say(f'  "{test.keys["name"]}" is a draft. {test.to_fill_in}')
            if test.fault.cause not in causes:
                causes.add(test.fault.cause)
                terminal.write("\n")
                terminal.trial_fault(test.fault)
        elif test.unsteady:
            terminal.say(f'  "{test.keys["name"]}" has looser checks, and no {shorten(test.unsteady.cause, 200)}.')
    for what, fault in found.unsafe.items():
        terminal.say(f"  No test has {what}: {fault.cause}.")
    reached = starter.reached
    if starter.passing and found.outline:
        if tools := [name for name in found.tool_names if not {("asked", name), ("ran", name)} & reached]:
            terminal.say(f"  No test uses {listed(tools)}.")
        if nodes := [name for name in found.outline.nodes if not {name, ("pause", name.split("/")[-1])} & reached]:
            terminal.say(f"  No test reaches the {'node' if len(nodes) == 1 else 'nodes'} {listed(nodes)}.")
    if starter.passing and not any(test.trial.seen.model_calls for test in starter.passing):
        terminal.say("  No test calls a model, so no prompt is checked. The agent may have stopped early over what was")
        terminal.say("  made up: put real values in the spec's input and mocks, and run with --update.")
    if found.has_given_up:
        terminal.say(f"  It stopped after {found.count} trial runs, so there may be more ways through the agent.")


def _create(terminal: Terminal, path: str, content: bytes, about: str) -> None:
    is_written = files.create(path, content)
    terminal.say(f"Wrote {path}: {about}." if is_written else f"Kept {path}, which is already there.")
