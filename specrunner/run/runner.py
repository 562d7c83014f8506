"""Runs tests to their results."""

import os
import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import TypeVar

from specrunner.failures import ModelUnavailable, OwnFault, ScriptMisfit, SnapshotTaken
from specrunner.harness.mutation import Mutation
from specrunner.harness.options import Mode, RunOptions
from specrunner.load.recordings import read_recording
from specrunner.load.test import Setup, Test
from specrunner.result import Finding, Metrics, Result, outcome_of
from specrunner.run.processes.hosts import Stopped
from specrunner.run.processes.pool import Pool, Task
from specrunner.run.recorded import keep_if_it_replays, replay_setup
from specrunner.run.snapshots import Snapshots
from specrunner.source import Problem, place_of, shown_path
from specrunner.transcript import Outline
from specrunner.tree import KEY
from specrunner.worker.protocol import Job, Report

T = TypeVar("T")
# A simulated user's time runs out between turns. The turn under way may take this much longer.
_GRACE_FOR_LAST_TURN = 60
_FIXED = "If the bug is fixed, remove known_bug."


class ModelsUnusable(Exception):
    """A real model lacks its key or its package."""

    def __init__(self, results: list[Result]) -> None:
        self.results = results


@dataclass
class Runner:
    """The maker of jobs from tests, and of results from reports."""

    pool: Pool
    mode: Mode = "replay"
    keeps_transcripts: bool = False
    describes_agents: bool = False
    asks_judges: bool = True
    """Without it, a scripted test runs only its other checks, as it does when it has no recording."""
    on_report: Callable[[Test, Result, Report], None] | None = None
    """It is told of each test that a worker has run."""
    outlines: dict[str, Outline] = field(default_factory=dict)
    """A description of each agent by its name, when `describes_agents` is set."""
    had_own_fault: bool = False
    snapshots: Snapshots = field(default_factory=Snapshots)

    def run(self, tests: list[Test]) -> Iterator[tuple[Test, Result]]:
        """Results as they come. Tests that a stop cuts off are left out."""
        tasks, unrecorded = [], {test.case.id for test in tests if self._lacks_recording(test)}
        for test in tests:
            if test.skip:
                yield test, Result(test.case, "skipped", note=test.skip)
            elif test.setup.url and self.mode != "live":
                note = f"It calls a deployed agent, and is never recorded. Run it with: {test.case.command('--live')}"
                yield test, Result(test.case, "skipped", note=note, metrics=Metrics())
            elif test.case.id in unrecorded and not test.is_scripted:
                yield test, _skipped_for_recording(test)
            else:
                tasks.append(self.task(test, test, self.job))
        self._check_models([task.subject for task in tasks if task.waits])
        for test, report in self._reports(tasks):
            try:
                result = self.result(test, report)
            except Stopped:
                continue
            is_unjudged = test.case.id in unrecorded and result.outcome == "passed"
            result = _skipped_for_recording(test) if is_unjudged else result
            if self.on_report:
                self.on_report(test, result, report)
            yield test, result

    def _reports(self, tasks: list[Task[Test]]) -> Iterator[tuple[Test, Report]]:
        """A test whose snapshot is new runs again, so that one which differs on every run is never stored."""
        again = []
        for test, report in self.pool.run(tasks):
            if not (test.has_snapshot and self.snapshots.is_new(test, report.findings)):
                yield test, report
            elif test.setup.allow_hosts or (test.real_models and self.mode != "replay"):
                # A real service must not act, or be paid, a second time.
                yield test, replace(report, findings=(), score=1)
            else:
                again.append(self.task(test, test, self.job))
        unconfirmed = {task.subject.case.id: task.subject for task in again}
        try:
            for test, report in self.pool.run(again) if again else ():
                yield test, report
                if not report.findings:
                    del unconfirmed[test.case.id]
        finally:
            for test in unconfirmed.values():
                self.snapshots.forget(test)

    def task(self, test: Test, subject: T, make_job: Callable[[T], Job | Report]) -> Task[T]:
        is_real = test.real_models and self.mode != "replay"
        grace = min(test.timeout, _GRACE_FOR_LAST_TURN) if is_real and test.plan.user else 0
        return Task(subject, self._setup(test), make_job, test.timeout + grace, is_real)

    def _setup(self, test: Test) -> Setup:
        setup = self._setup_for_models(test)
        if not test.has_snapshot or (setup.is_recorded and setup.now):
            return setup
        zone = "" if setup.now and datetime.fromisoformat(setup.now).tzinfo else dict(setup.env).get("TZ") or "UTC"
        return replace(setup, is_recorded=True, now=setup.now or self.snapshots.now(test), zone=zone)

    def _setup_for_models(self, test: Test) -> Setup:
        if not test.real_models or self.mode == "live":
            return test.setup
        if self.mode == "record":
            return replace(test.setup, is_recorded=True)
        with suppress(Problem):
            return replay_setup(test.setup, read_recording(test.recording_path))
        return replay_setup(test.setup, None)

    def _lacks_recording(self, test: Test) -> bool:
        return test.real_models and self.mode == "replay" and not os.path.exists(test.recording_path)

    def job(self, test: Test, mutation: Mutation | None = None) -> Job | Report:
        recording = None
        is_unjudged = test.is_scripted and (not self.asks_judges or self._lacks_recording(test))
        if test.real_models and self.mode == "replay" and not is_unjudged:
            try:
                recording = read_recording(test.recording_path)
            except Problem as problem:
                cause = f"the recording cannot be read: {problem.cause}"
                return Report((Finding(cause, hint=_record_again(test), kind="error", place=place_of(problem.span)),))
        plan, digest = test.packed_plan, self.snapshots.digest(test) if test.has_snapshot else None
        if isinstance(digest, Finding):
            return Report((digest,))
        if test.has_snapshot and not self._setup_for_models(test).now:
            now = datetime.fromisoformat(self.snapshots.now(test))
            plan = pickle.dumps(test.plan.model_copy(update={"now": now, "has_snapshots_now": True}))
        keeps = self.keeps_transcripts
        options = RunOptions(test.case.name, test.timeout, self.mode, recording, mutation, keeps, snapshot=digest)
        return Job(plan, options, self.describes_agents and test.case.agent not in self.outlines)

    def _check_models(self, tests: list[Test]) -> None:
        """Before anything is paid for, try one test for each way of setting up models."""

        def needs(test: Test) -> object:
            plan = test.plan
            return test.setup, repr(plan.models), plan.user is None, plan.checks("judge")

        def job(test: Test) -> Job:
            return Job(test.packed_plan, RunOptions(test.case.name, test.timeout, "live"), only_checks_models=True)

        samples = {needs(test): self.task(test, test, job) for test in tests}
        unusable = [
            self.result(test, report)
            for test, report in self.pool.run(list(samples.values()))
            if any(isinstance(finding, ModelUnavailable) for finding in report.findings)
        ]
        if unusable:
            raise ModelsUnusable(unusable)

    def result(self, test: Test, report: Report) -> Result:
        self.had_own_fault |= any(isinstance(finding, OwnFault) for finding in report.findings)
        if report.outline and test.case.agent:
            self.outlines[test.case.agent] = report.outline
        findings = tuple(each for each in report.findings if not isinstance(each, SnapshotTaken))
        note, live = "", replace(report, findings=findings) if report.recording else report
        if report.recording:
            note, more = keep_if_it_replays(test, report.recording, live, self.pool)
            findings += more
        if taken := next((each for each in report.findings if isinstance(each, SnapshotTaken)), None):
            changed = tuple(self.snapshots.explained(test, taken))
            is_the_cause = bool(findings) and isinstance(findings[0], ScriptMisfit)
            findings = changed + findings if is_the_cause else findings + changed
        outcome, score = outcome_of(findings), report.score or 0
        if test.known_bug and outcome == "passed" and not self._lacks_recording(test):
            cause = f"the test passes, though it is marked as a known bug: {test.known_bug}"
            outcome, findings = "failed", (Finding(cause, ("known_bug", KEY), hint=_FIXED, kind="fault"),)
        elif test.known_bug and outcome == "failed" and all(each.kind != "stale" for each in findings):
            outcome, note = "skipped", f"Known bug: {test.known_bug}"
        findings = _located(test, findings) if findings else ()
        return Result(
            test.case,
            outcome,
            findings,
            note,
            False,
            score,
            report.seconds,
            report.output,
            report.verdicts,
            report.metrics,
            report.transcript,
        )


def _skipped_for_recording(test: Test) -> Result:
    note = f"It needs a real model, and has no recording. Record it with: {test.case.command('--record')}"
    return Result(test.case, "skipped", note=note, metrics=Metrics())


def _record_again(test: Test) -> str:
    return f"If the change is meant, record it again: {test.case.command('--record')}"


def _located(test: Test, findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    here = os.path.join(os.getcwd(), "")
    places = test.places([finding.at for finding in findings])
    return tuple(
        replace(
            finding,
            cause=finding.cause.replace(f" {here}", " ") if finding.kind == "error" else finding.cause,
            place=finding.place or place,
            hint=finding.hint if finding.kind != "stale" or "snapshot" in finding.at else _record_again(test),
            frames=tuple(replace(frame, file=shown_path(frame.file)) for frame in finding.frames),
        )
        for finding, place in zip(findings, places, strict=True)
    )
