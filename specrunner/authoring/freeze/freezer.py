"""Turns recordings into scripted tests, and makes sure that they pass before anything is written."""

import os
import re
from dataclasses import replace

from specrunner.authoring.freeze.draft import Draft
from specrunner.authoring.trials import run_all
from specrunner.exit_codes import FAILED, INVALID
from specrunner.load.loader import Loader
from specrunner.load.selection import Suite
from specrunner.load.test import Test
from specrunner.phrasing import listed
from specrunner.result import Result
from specrunner.run.runner import Runner
from specrunner.source import shown_path, write_new
from specrunner.worker.protocol import Job


class CannotFreeze(Exception):
    """Why nothing was written, with the result of the test that did not pass, if that is the cause."""

    def __init__(self, cause: str, result: Result | None = None) -> None:
        self.cause, self.result = cause, result
        self.exit_code = FAILED if result and result.outcome != "invalid" else INVALID


def freeze(suite: Suite, runner: Runner, output: str | None) -> str:
    """Write the selected tests to one new file. Gives what there is to tell."""
    if suite.invalid:
        raise CannotFreeze("The spec is invalid.", suite.invalid[0])
    tests = [test for test in suite.tests if test.real_models]
    if not tests or len(suite.files) > 1:
        raise CannotFreeze("Name a test that has live, user or judge, as FILE::name.")
    path = os.path.abspath(output or _default_path(tests))
    if os.path.lexists(path):
        raise CannotFreeze(f"{shown_path(path)} is already there. Name another file with -o.")
    drafts = [_drafted(test, runner, os.path.dirname(path)) for test in tests]
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        for draft in drafts:
            _make_it_pass(draft, runner, path)
        write_new(path, "---\n".join(draft.as_yaml() for draft in drafts).encode())
    except OSError as error:
        raise CannotFreeze(f"{shown_path(path)} cannot be written: {error.strerror}.") from None
    told = f"Wrote {shown_path(path)}, which passes."
    if left_out := dict.fromkeys(name for draft in drafts for name in draft.left_out):
        told += f"\nThese checks did not pass on a second run, and were left out: {listed(left_out)}."
    return told


def _default_path(tests: list[Test]) -> str:
    names = {test.case.name if len(tests) == 1 else test.case.parent for test in tests}
    words = re.findall(r"\w+", names.pop().lower())[:8] if len(names) == 1 else []
    return "-".join([os.path.splitext(tests[0].path)[0], *(word[:20] for word in words), "frozen.yaml"])


def _drafted(test: Test, runner: Runner, folder: str) -> Draft:
    if test.setup.url:
        raise CannotFreeze(f"{test.case.id} calls a deployed agent, whose model cannot be recorded or scripted.")
    if not os.path.exists(test.recording_path):
        raise CannotFreeze(f"{test.case.id} has no recording. Record it with: {test.case.command('--record')}")
    job = runner.job(test)
    if isinstance(job, Job):
        job = replace(job, options=replace(job.options, is_being_frozen=True))
    [(_, report)] = run_all(runner, [(test, job)], lambda _, job: job)
    if report.findings:
        raise CannotFreeze(f"{test.case.id} does not pass on its recording.", runner.result(test, report))
    assert isinstance(job, Job) and job.options.recording and report.played
    return Draft(test, job.options.recording, report.played, folder)


def _make_it_pass(draft: Draft, runner: Runner, path: str) -> None:
    while True:
        loaded = Loader().load(path, draft.as_yaml())
        if loaded.invalid:
            raise CannotFreeze(f"{draft.test.case.id} cannot be written as a valid script.", loaded.invalid)
        (test,) = loaded.tests
        if test.real_models:
            raise CannotFreeze("specrunner.yaml sets a judge for every test there. Name a file elsewhere with -o.")
        [(_, report)] = run_all(runner, [(test, None)], runner.job)
        if not report.findings:
            return
        fixed = [finding for finding in report.findings if draft.fix(finding)]
        if not fixed:
            result = replace(runner.result(test, report), case=draft.test.case)
            raise CannotFreeze(f"{draft.test.case.id} would not pass as a script, so nothing was written.", result)
