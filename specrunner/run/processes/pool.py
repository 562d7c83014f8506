"""Runs jobs side by side. Each slot is a thread that looks after one worker at a time."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from specrunner.load.test import Setup
from specrunner.run.processes.hosts import Host, Hosts, Stopped
from specrunner.run.processes.launcher import Process
from specrunner.worker.protocol import Job, Report

T = TypeVar("T")
# Quick tests are sent several at a time, so that a worker need not wait for the main process between them.
_BATCH_SECONDS = 0.05
_LARGEST_BATCH = 32
_UNATTENDED = 0.95
_SECONDS_TO_HEAR_A_SIGNAL = 0.2


@dataclass(frozen=True, slots=True)
class Task(Generic[T]):
    """A job that is still to be made."""

    subject: T
    setup: Setup
    make_job: Callable[[T], Job | Report]
    """It runs just before the job does, and may give a report at once."""
    limit: float
    waits: bool = False
    """Whether it mostly waits for a real model, and so needs no core."""


class Pool:
    """A number of slots for jobs that compute, and a number for jobs that wait."""

    def __init__(self, hosts: Hosts, slots: int, waiting_slots: int) -> None:
        self.hosts, self._slots, self._waiting_slots = hosts, slots, waiting_slots

    def run(self, tasks: list[Task[T]]) -> Iterator[tuple[T, Report]]:
        """Each task's subject with its report, as they come. It ends early if the hosts are stopped."""
        threads = []
        done: queue.SimpleQueue[tuple[T, Report] | BaseException | None] = queue.SimpleQueue()
        for waits, slots in ((False, self._slots), (True, self._waiting_slots)):
            chosen = [task for task in tasks if task.waits == waits]
            backlog = _Backlog(chosen, slots)
            threads += [
                threading.Thread(target=_Slot(self.hosts, backlog, done.put).work, daemon=True) for _ in chosen[:slots]
            ]
        for thread in threads:
            thread.start()
        for _ in threads:
            while (item := _next(done)) is not None:
                if isinstance(item, BaseException):
                    self.hosts.stop()
                    raise item
                yield item


def _next(done: queue.SimpleQueue[T]) -> T:
    """On Windows, Ctrl-C is not heard during a wait."""
    while True:
        with suppress(queue.Empty):
            return done.get(timeout=_SECONDS_TO_HEAR_A_SIGNAL)


class _Backlog(Generic[T]):
    """The tasks that no slot has taken yet."""

    def __init__(self, tasks: list[Task[T]], slots: int) -> None:
        self._slots, self._lock = slots, threading.Lock()
        self._waiting: dict[Setup, deque[Task[T]]] = {}
        for task in tasks:
            self._waiting.setdefault(task.setup, deque()).append(task)
        self._untouched = deque(self._waiting)

    def take(self, setup: Setup | None, most: int) -> list[Task[T]]:
        """More of the same setup if there is any, else of one that no slot has begun, else of the longest."""
        with self._lock:
            if setup not in self._waiting:
                setup, most = self._untouched.popleft() if self._untouched else self._longest(), 1
            if setup is None:
                return []
            waiting = self._waiting[setup]
            taken = [waiting.popleft() for _ in range(max(1, min(most, len(waiting) // (2 * self._slots))))]
            if not waiting:
                del self._waiting[setup]
            return taken

    def _longest(self) -> Setup | None:
        return max(self._waiting, key=lambda each: len(self._waiting[each]), default=None)

    def put_back(self, tasks: list[Task[T]]) -> None:
        with self._lock:
            for task in reversed(tasks):
                self._waiting.setdefault(task.setup, deque()).appendleft(task)


class _Slot(Generic[T]):
    """A thread that feeds one worker at a time."""

    def __init__(self, hosts: Hosts, backlog: _Backlog[T], deliver: Callable[..., None]) -> None:
        self._hosts, self._backlog, self._deliver = hosts, backlog, deliver
        self._host: Host | None = None
        self._worker: Process | None = None
        self._batch = 1
        self._quickest = 0.0

    def work(self) -> None:
        try:
            while not self._hosts.is_stopped and (
                tasks := self._backlog.take(self._host.setup if self._host else None, self._batch)
            ):
                self._run(tasks)
            self._release()
        except Stopped:
            pass
        except BaseException as error:
            self._deliver(error)
        finally:
            self._deliver(None)

    def _release(self, last: Report | None = None) -> None:
        if self._host and self._worker:
            self._hosts.retire(self._host, self._worker, last)
        self._worker, self._batch = None, 1

    def _run(self, tasks: list[Task[T]]) -> None:
        if self._host is None or self._host.setup != tasks[0].setup:
            self._release()
            self._host = self._hosts.of(tasks[0].setup)
        jobs: list[tuple[Task[T], Job]] = []
        for task in tasks:
            made = task.make_job(task.subject)
            if isinstance(made, Job):
                jobs.append((task, made))
            else:
                self._deliver((task.subject, made))
        if not jobs:
            return
        worker = self._worker or self._hosts.worker_for(self._host, jobs[0][1])
        if isinstance(worker, Report):
            self._deliver((jobs[0][0].subject, worker))
            return
        self._worker = worker
        self._hosts.send(worker, "run", [job for _, job in jobs])
        # Waking for each report would take a core from a worker each time. They wait in the pipe meanwhile.
        time.sleep(_UNATTENDED * self._quickest * (len(jobs) - 1))
        for index, (task, job) in enumerate(jobs):
            report = self._hosts.receive(worker, task.limit, job.options.timeout)
            self._host.libraries.update(dict.fromkeys(report.libraries))
            self._host.files.update(report.files)
            self._deliver((task.subject, report))
            if not report.is_fresh:
                self._backlog.put_back([task for task, _ in jobs[index + 1 :]])
                self._release(report)
                return
            self._quickest = min(self._quickest, report.seconds) if index else report.seconds
            self._batch = min(_LARGEST_BATCH, 2 * self._batch) if report.seconds < _BATCH_SECONDS else 1
