"""Running a test as it was recorded, and trying a new recording before it is kept."""

import pickle
from dataclasses import replace
from datetime import datetime
from typing import Any

from specrunner import masking
from specrunner.failures import NetworkAttempt
from specrunner.harness.options import RunOptions
from specrunner.load.recordings import parse_recording, store_recording
from specrunner.load.test import Setup, Test
from specrunner.result import Finding, RecordedNote, outcome_of
from specrunner.run.processes.hosts import Stopped
from specrunner.run.processes.pool import Pool, Task
from specrunner.source import Problem, shown_path
from specrunner.spec.recording import Recording
from specrunner.worker.protocol import Job, Report

_ADVICE = (
    "What differs from run to run is shown below. Mock the tool that it comes from, or name it under replay_ignore, "
    "and record again."
)


def replay_setup(setup: Setup, recording: Recording | None) -> Setup:
    """A `now` or a TZ in the spec comes before the recording's."""
    setup = replace(setup, live=False, replays=setup.live)
    if not (recording and (clock := recording.clock)):
        return setup
    has_a_zone = setup.now and datetime.fromisoformat(setup.now).tzinfo
    zone = "" if has_a_zone else dict(setup.env).get("TZ") or clock.zone or ""
    return replace(setup, is_recorded=True, now=setup.now or clock.imported.isoformat(), zone=zone)


def keep_if_it_replays(test: Test, data: dict[str, Any], live: Report, pool: Pool) -> tuple[str, tuple[Finding, ...]]:
    """Gives the test's note, and what went wrong."""
    from specrunner.load.yaml_writer import dump_yaml

    text, path = dump_yaml(masking.mask_within(data)), test.recording_path
    try:
        findings = _replay(test, parse_recording(path, text), pool).findings
    except Problem as problem:
        return "", (Finding(f"the recording could not be read back, and was not kept: {problem.cause}", kind="error"),)
    is_untried = bool(test.setup.allow_hosts) and any(isinstance(each, NetworkAttempt) for each in findings)
    # A run that was cut short, as by its limit on calls, has no answer for the call at which it stopped.
    is_stale = any(each.kind == "stale" for each in findings) and all(each.kind != "fault" for each in live.findings)
    is_same = outcome_of(findings) == outcome_of(live.findings) and not is_stale
    if not (is_same or is_untried):
        return "", _as_reported(findings, has_passed=not live.findings)
    try:
        if not store_recording(path, text, has_passed=not live.findings):
            return f"Kept the earlier, passing recording {shown_path(path)}", ()
    except OSError as error:
        return "", (Finding(f"the recording cannot be written: {error}", kind="error"),)
    return RecordedNote(RecordedNote.LEAD + shown_path(path) + (RecordedNote.UNTRIED if is_untried else "")), ()


def _replay(test: Test, recording: Recording, pool: Pool) -> Report:
    """With no way out to a real service, which must not act a second time."""
    setup = replace(replay_setup(test.setup, recording), allow_hosts=(), may_trace=False)
    plan = test.plan.model_copy(update={"allow_hosts": []})
    job = Job(pickle.dumps(plan), RunOptions(test.case.name, test.timeout, "replay", recording))
    for _, report in list(pool.run([Task(test, setup, lambda _: job, test.timeout)])):
        return report
    raise Stopped


def _as_reported(findings: tuple[Finding, ...], has_passed: bool) -> tuple[Finding, ...]:
    how = "passes on" if not findings else "does not pass on" if has_passed else "goes another way on"
    cause = (
        f"the test {'passed' if has_passed else 'failed'} with real models but {how} its recording, which was not kept"
    )
    told = (
        replace(
            each,
            cause=each.cause.removeprefix("the recording is out of date: "),
            kind="check" if each.kind in ("stale", "error") else each.kind,
        ).under(lead="on replay, ")
        for each in findings
        if each.kind != "aftermath"
    )
    return Finding(cause, hint=_ADVICE if findings else "", kind="fault"), *told
