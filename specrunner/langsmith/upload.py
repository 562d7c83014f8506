"""Sends traces and experiments while the tests go on, and says at the end what arrived and what did not."""

import functools
import queue
import threading
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from langsmith.env import get_langchain_env_var_metadata

from specrunner import __version__
from specrunner.langsmith.experiment import Experiment, feedback, root_run
from specrunner.langsmith.runs import Run, batches, runs_by_account
from specrunner.langsmith.scores import scores
from specrunner.langsmith.service import Account, Failure, Service, Settings
from specrunner.load.selection import Suite
from specrunner.load.test import Test
from specrunner.phrasing import counted
from specrunner.result import Result
from specrunner.worker.protocol import Report

_THREADS = 8
_SECONDS_BEFORE_A_NOTE = 2
_SECONDS_AFTER_A_SIGNAL = 5
_MOST_REASONS = 5


@dataclass(eq=False)
class _Parcel:
    """What one test has for one account."""

    test: str
    account: Account
    make: Callable[[Service], list[tuple[str, Any]]]
    """It gives the path and the body of each request."""
    experiment: Experiment | None = None
    left: deque[tuple[str, Any]] = field(default_factory=deque)
    failure: Failure | None = None

    @property
    def is_worth_a_retry(self) -> bool:
        return bool(self.failure and self.failure.is_outage)


class Upload:
    """All that one run sends. Nothing that happens here changes a test's result."""

    def __init__(self, suite: Suite, mode: str) -> None:
        self._settings, self._service = Settings(), functools.cache(Service)
        self._revision = {key: value for key, value in get_langchain_env_var_metadata().items() if key == "revision_id"}
        self._experiments = self._plan_experiments(suite, mode)
        self._shared_out = bool(suite.shard)
        self._down: dict[Account, Failure] = {}
        self._failed: list[_Parcel] = []
        self._traced: set[str] = set()
        self._unsent: set[str] = set()
        self._jobs: queue.Queue[Callable[[], None] | None] = queue.Queue()
        for _ in range(_THREADS):
            threading.Thread(target=self._work, daemon=True).start()

    def _plan_experiments(self, suite: Suite, mode: str) -> dict[str, Experiment]:
        """By the id of each test. Repeats share one, and each combination of a matrix has its own."""
        given = self._settings.get("EXPERIMENT")
        shard = f"shard {suite.shard.number}/{suite.shard.count} " if suite.shard else ""
        # Shards find each other's experiment by its name.
        unique = "" if given and shard else f" {shard}{uuid.uuid4().hex[:8]}"
        made: dict[tuple[str, str, str], Experiment] = {}
        by_test = {}
        for test in suite.tests:
            if example := test.example:
                if (key := (test.case.file, example.test, example.dataset_id)) not in made:
                    name = f"{given} {test.case.file}::{example.test}{unique}".lstrip()
                    metadata = {"specrunner": __version__, "mode": mode, **self._revision}
                    made[key] = Experiment(name, example, metadata)
                by_test[test.case.id] = made[key]
                made[key].tests.add(test.case.id)
        return by_test

    @property
    def has_experiments(self) -> bool:
        return bool(self._experiments)

    def add(self, test: Test, result: Result, report: Report) -> None:
        started = datetime.now(UTC) - timedelta(seconds=result.seconds)
        if report.traces or test.example:
            self._unsent.add(test.case.id)
            self._jobs.put(functools.partial(self._pack, test, result, report, started))

    def _work(self) -> None:
        while job := self._jobs.get():
            try:
                job()
            finally:
                self._jobs.task_done()

    def _pack(self, test: Test, result: Result, report: Report, started: datetime) -> None:
        name, own, parcels = test.case.id, self._settings.account, []
        try:
            by_account = runs_by_account(report.traces, started)
        except Exception as error:
            failure = Failure(f"A trace could not be read: {type(error).__name__}: {error}.", 400)
            self._failed.append(_Parcel(name, own, lambda _: [], failure=failure))
            by_account = {}
        # A test whose judge has no recording is skipped, although its agent ran.
        if test.example and (result.findings or result.outcome != "skipped"):
            # What the agent sends to another service stays out of this one.
            below = [run for each in list(by_account) if each.url == own.url for run in by_account.pop(each)]
            make = functools.partial(self._of_example, test, result, report, below, started)
            parcels.append(_Parcel(name, own, make, self._experiments[name]))
        for account, runs in by_account.items():
            parcels.append(_Parcel(name, account, functools.partial(self._of_runs, runs)))
        for parcel in parcels:
            self._send(parcel)
        self._unsent.discard(name)

    def _of_runs(self, runs: list[Run], service: Service) -> list[tuple[str, Any]]:
        for run in runs:
            extra = run.setdefault("extra", {})
            extra["metadata"] = self._revision | (extra.get("metadata") or {})
        return [("/runs/batch", body) for body in batches(runs)]

    def _of_example(
        self, test: Test, result: Result, report: Report, below: list[Run], started: datetime, service: Service
    ) -> list[tuple[str, Any]]:
        assert test.example
        root = root_run(result, test.example, self._experiments[test.case.id].open(service), below, started)
        # That a known bug is gone fails the test, but not the agent.
        findings = tuple(each for each in result.findings if each.at[:1] != ("known_bug",))
        found = scores(test.plan, findings, report.ran_to_its_end, bool(report.verdicts))
        if hidden := [part for part in ("inputs", "outputs") if self._settings.get(f"HIDE_{part.upper()}") == "true"]:
            root = {key: value for key, value in root.items() if key != "error"} | {part: {} for part in hidden}
            found = [score._replace(comment="") for score in found]
        return [*self._of_runs([root, *below], service), *(("/feedback", feedback(root, score)) for score in found)]

    def _send(self, parcel: _Parcel) -> None:
        parcel.failure = self._down.get(parcel.account) or self._try(parcel)
        if parcel.failure:
            self._failed.append(parcel)
        else:
            (parcel.experiment.sent if parcel.experiment else self._traced).add(parcel.test)

    def _try(self, parcel: _Parcel) -> Failure | None:
        try:
            service = self._service(parcel.account)
            parcel.left = parcel.left or deque(parcel.make(service))
            while parcel.left:
                service.post(*parcel.left[0])
                parcel.left.popleft()
        except Failure as failure:
            if failure.is_general:
                self._down[parcel.account] = failure
            return failure
        except Exception as error:
            return Failure(f"specrunner could not prepare it: {type(error).__name__}: {error}.", 400)
        return None

    def finish(self, say: Callable[[str], None], is_stopped: Callable[[], object]) -> None:
        """Call it when the reports are written."""
        wait = _Wait(self._jobs, say, is_stopped)
        # An outage early in a long run may be over by now.
        earlier = {account for account, failure in list(self._down.items()) if failure.is_outage}
        wait()
        for account in earlier:
            del self._down[account]
        for parcel in [each for each in self._failed if each.account in earlier and each.is_worth_a_retry]:
            self._failed.remove(parcel)
            self._unsent.add(parcel.test)
            self._jobs.put(functools.partial(self._send_again, parcel))
        wait()
        for experiment in dict.fromkeys(self._experiments.values()):
            if experiment.sent and experiment.sent != experiment.tests:
                self._jobs.put(functools.partial(self._note_gap, experiment))
        wait()
        for _ in range(_THREADS):
            self._jobs.put(None)
        say("\n".join(["", *self._summary()]))

    def _send_again(self, parcel: _Parcel) -> None:
        self._send(parcel)
        self._unsent.discard(parcel.test)

    def _note_gap(self, experiment: Experiment) -> None:
        # The terminal says it too, so a failure here loses nothing.
        with suppress(Failure):
            if (account := self._settings.account) not in self._down:
                experiment.note_gap(self._service(account))

    def _summary(self) -> list[str]:
        experiments = list(dict.fromkeys(self._experiments.values()))
        lines = [f"LangSmith: {each.summary}" for each in experiments]
        if self._shared_out and experiments and not self._settings.get("EXPERIMENT"):
            lines.append("  To have all shards in one experiment, give them the same LANGSMITH_EXPERIMENT.")
        if self._traced:
            lines.append(f"LangSmith: Sent the traces of {counted(len(self._traced), 'test')}.")
        reasons = Counter(reason for _, reason in {(each.test, str(each.failure)) for each in list(self._failed)})
        if self._unsent:
            reasons["The run was stopped before they were sent."] = len(self._unsent)
        for reason, count in reasons.most_common(_MOST_REASONS):
            lines.append(f"LangSmith: NOT SENT, or sent only in part: {counted(count, 'test')}.\n  {reason}")
        if reasons:
            lines.append("  The results above and the report files are complete.")
        return lines or ["LangSmith: Nothing was sent. No test made a trace, and none has rows from specrunner pull."]


class _Wait:
    """Waits until no job is left, or for a few seconds after a signal."""

    def __init__(self, jobs: queue.Queue[Any], say: Callable[[str], None], is_stopped: Callable[[], object]) -> None:
        self._jobs, self._say, self._is_stopped = jobs, say, is_stopped
        self._note_at, self._deadline = time.monotonic() + _SECONDS_BEFORE_A_NOTE, float("inf")

    def __call__(self) -> None:
        while self._jobs.unfinished_tasks and (now := time.monotonic()) < self._deadline:
            if self._is_stopped():
                self._deadline = min(self._deadline, now + _SECONDS_AFTER_A_SIGNAL)
            elif now > self._note_at:
                self._note_at = float("inf")
                self._say("The reports are written. Waiting for LangSmith. Ctrl-C stops.")
            time.sleep(0.01)
