"""Turns recordings into scripted tests, and makes sure that they pass before anything is written."""

import os
import re
import tempfile
from dataclasses import replace

from specrunner.authoring.freeze_draft import Draft
from specrunner.exit_codes import FAILED, INVALID
from specrunner.load.loader import Loader
from specrunner.load.selection import Suite
from specrunner.load.test import Test
from specrunner.phrasing import listed
from specrunner.result import Result
from specrunner.run.processes.hosts import Stopped
from specrunner.run.runner import Runner
from specrunner.source import shown_path
from specrunner.worker.protocol import Job, Report


class CannotFreeze(Exception):
    """`result` explains it, when a test did not pass."""

    def __init__(self, cause: str, result: Result | None = None) -> None:
        self.cause, self.result = cause, result
        self.exit_code = FAILED if result and result.outcome != "invalid" else INVALID


def freeze(suite: Suite, runner: Runner, output: str | None) -> list[str]:
    """Write the selected tests to one new file. Gives what there is to tell."""
    if suite.invalid:
        raise CannotFreeze("The spec is invalid.", suite.invalid[0])
    tests = [test for test in suite.tests if test.real_models]
    if not tests or suite.files > 1:
        raise CannotFreeze("Name a test that has live, user or judge, as FILE::name.")
    path = os.path.abspath(output or _default_path(tests))
    if os.path.lexists(path):
        raise CannotFreeze(f"{shown_path(path)} is already there. Name another file with -o.")
    drafts = [_drafted(test, runner, os.path.dirname(path)) for test in tests]
    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        for draft in drafts:
            _make_it_pass(draft, runner, path)
        with open(path, "x", encoding="utf-8", newline="\n") as file:
            file.write("---\n".join(draft.as_yaml() for draft in drafts))
    except OSError as error:
        raise CannotFreeze(f"{shown_path(path)} cannot be written: {error.strerror}.") from None
    left_out = listed(dict.fromkeys(name for draft in drafts for name in draft.left_out))
    notes = [f"These checks did not hold on a second run, and were left out: {left_out}."]
    return [f"Wrote {shown_path(path)}, which passes.", *(notes if any(draft.left_out for draft in drafts) else [])]


def _default_path(tests: list[Test]) -> str:
    names = {test.case.name if len(tests) == 1 else test.case.parent for test in tests}
    words = re.findall(r"\w+", names.pop().lower())[:8] if len(names) == 1 else []
    return "-".join([os.path.splitext(tests[0].path)[0], *(word[:20] for word in words), "frozen.yaml"])


def _run(test: Test, job: Job | Report, runner: Runner) -> Report:
    for _, report in runner.pool.run([runner.task(test, test, lambda _: job)]):
        return report
    raise Stopped


def _drafted(test: Test, runner: Runner, folder: str) -> Draft:
    if not os.path.exists(test.recording_path):
        raise CannotFreeze(f"{test.case.id} has no recording. Record it with: {test.case.command('--record')}")
    job = runner.job(test)
    if isinstance(job, Job):
        job = replace(job, options=replace(job.options, is_being_frozen=True))
    report = _run(test, job, runner)
    if report.findings:
        raise CannotFreeze(f"{test.case.id} does not pass on its recording.", runner.result(test, report))
    assert isinstance(job, Job) and job.options.recording and report.played
    return Draft(test, job.options.recording, report.played, folder)


def _make_it_pass(draft: Draft, runner: Runner, path: str) -> None:
    while True:
        # In its own folder, so that paths and specrunner.yaml mean the same. The dot keeps other runs from finding it.
        with tempfile.NamedTemporaryFile(
            prefix=".freeze", suffix=".yaml", dir=os.path.dirname(path), delete=False
        ) as file:
            file.write(draft.as_yaml().encode())
        try:
            loaded = Loader().load(file.name)
        finally:
            os.remove(file.name)
        if loaded.invalid:
            raise CannotFreeze(f"{draft.test.case.id} cannot be written as a valid script.", loaded.invalid)
        (test,) = loaded.tests
        if test.real_models:
            raise CannotFreeze("specrunner.yaml sets a judge for every test there. Name a file elsewhere with -o.")
        report = _run(test, runner.job(test), runner)
        if not report.findings:
            return
        if not sum(map(draft.mend, report.findings)):
            result = _without_the_trial_file(runner.result(test, report), draft.test, path)
            raise CannotFreeze(f"{draft.test.case.id} would not pass as a script, so nothing was written.", result)


def _without_the_trial_file(result: Result, original: Test, path: str) -> Result:
    findings = (
        replace(each, place=each.place and replace(each.place, file=shown_path(path))) for each in result.findings
    )
    return replace(result, case=original.case, findings=tuple(findings))
