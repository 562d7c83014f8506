"""Gives out workers in which an agent has just been imported.

The root process imports the frameworks. For each setup, a fork of it imports the agent and becomes that agent's host.
Workers are forks of the host, so a fresh one costs no import. An agent that cannot be forked is imported in each,
and then starts from a base that has its libraries.
"""

import threading
import time
from dataclasses import dataclass, field, replace
from functools import partial

from specrunner.failures import LoadFailure
from specrunner.load.test import Setup
from specrunner.run.processes.bases import Bases
from specrunner.run.processes.launcher import CannotFork, Launcher, Process
from specrunner.run.processes.supervisor import Stopped, Supervisor
from specrunner.worker.protocol import FileUse, Job, Prepare, Report

__all__ = ["Host", "Hosts", "Stopped"]

# Forks share their memory. Other processes do not.
_MOST_IDLE_HOSTS, _MOST_IDLE_WITHOUT_FORK = 16, 3
_SLOW_IMPORT = 0.3
# The root imports these once for all agents. What they read from the environment is read again in each host.
_COMMON = ("langchain", "langgraph", "deepagents", "openai", "anthropic", "pydantic_ai", "google.adk", "specrunner.")
# CrewAI makes folders as it is imported, and another project may have an `agents` package of its own.
_NEVER_COMMON = ("specrunner.adapters.crewai", "specrunner.adapters.openai_agents")


@dataclass
class Host:
    """The processes of one setup."""

    setup: Setup
    can_fork: bool
    bases: Bases
    process: Process | None = None
    failure: Report | None = None
    """How the import went wrong, when that is the same for every test."""
    preloads: bool = True
    warms_up: bool = True
    libraries: dict[str, None] = field(default_factory=dict)
    workers: set[Process] = field(default_factory=set)
    most_workers: int = 0
    files: set[FileUse] = field(default_factory=set)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def late_libraries(self) -> list[str]:
        return list(self.libraries) if self.preloads else []


class Hosts(Supervisor):
    """The agents of a command, each with its processes."""

    def __init__(self, launcher: Launcher, traces: bool = False, watches_files: bool = False) -> None:
        super().__init__(launcher)
        self._traces, self._watches_files = traces, watches_files
        self.by_setup: dict[Setup, Host] = {}

    def of(self, setup: Setup) -> Host:
        with self._lock:
            # The last to be used comes last.
            host = self.by_setup.pop(setup, None) or Host(setup, self.forks, Bases(self, setup))
            return self.by_setup.setdefault(setup, host)

    def worker_for(self, host: Host, job: Job) -> Process | Report:
        """A worker that is ready for this job, or the reason why there is none."""
        with host.lock:
            if host.failure:
                return replace(host.failure)
            if host.can_fork:
                return self._fork_host(host, job)
        return self._import(host, job)[0]

    def _fork_host(self, host: Host, job: Job) -> Process | Report:
        if host.process:
            try:
                return self._employ(host.process.fork(host.late_libraries, may_warm_up=host.warms_up), host)
            except CannotFork:
                # Its workers would die with it, so it stays until the end.
                # The warm-up is the likelier cause, and the libraries save far more, so they get another chance.
                host.process, host.preloads, host.warms_up = None, host.warms_up, False
            except (OSError, EOFError):
                self.drop(host)
        started, host.can_fork = self._import(host, job)
        if isinstance(started, Report) or not host.can_fork:
            return started
        host.process = started
        host.workers.discard(started)
        try:
            return self._employ(started.fork([]), host)
        except (OSError, EOFError):
            return self.ended(started, "the agent's import ended its process")

    def _employ(self, process: Process, host: Host) -> Process:
        host.workers.add(self.adopt(process))
        host.most_workers = max(host.most_workers, len(host.workers))
        return process

    def _import(self, host: Host, job: Job) -> tuple[Process | Report, bool]:
        """The process, and whether it can be forked."""
        bases = host.bases
        bases.order = partial(self._order, host, job)
        if base := bases.take(host.late_libraries):
            report = self.ask(self._employ(base, host), "prepare", bases.order(base))
            host.files.update(bases.files)
            if bases.accepts(report) or _has_a_syntax_error(report):
                return self._imported(host, base, report)
            host.files.update(report.files)
            host.workers.discard(base)
            self.kill(base, report)
        process, started = self._employ(self.start(host.setup), host), time.monotonic()
        report = self.ask(process, "prepare", self._order(host, job, process))
        if not report.findings:
            # An import that calls a real model must not be tried in a base, and then be paid for again without.
            bases.learn([] if host.setup.live and report.depends_on_test else report.steps, was_refused=bool(base))
            is_slow = time.monotonic() - started > _SLOW_IMPORT
            bases.are_wanted |= self.forks and (not report.is_fresh or (self._watches_files and is_slow))
        return self._imported(host, process, report)

    def _order(self, host: Host, job: Job, process: Process) -> Prepare:
        return Prepare(
            *(host.setup, job, self._traces and host.setup.may_trace, self._watches_files, process.proxy_port),
            libraries=tuple(host.late_libraries),
            restores=not self.forks and host.bases.are_worth_trying,
            checks_order=self._watches_files or not host.bases.is_checked,
        )

    def _imported(self, host: Host, process: Process, report: Report) -> tuple[Process | Report, bool]:
        common = (name for name in report.libraries if name.startswith(_COMMON) and not name.startswith(_NEVER_COMMON))
        self.common.update(dict.fromkeys(common))
        host.files.update(report.files)
        self._drop_oldest()
        if not report.findings:
            return process, report.is_fresh
        self.retire(host, process, report)
        report.findings = tuple(replace(each, at=each.at or ("agent",)) for each in report.findings)
        host.failure = None if report.depends_on_test else report
        return replace(report), False

    def retire(self, host: Host, process: Process, last: Report | None = None) -> None:
        """`last` is the report after which it can take no other test."""
        host.workers.discard(process)
        if self.forks or self.is_stopped or not (last or self._watches_files):
            self.kill(process, last)
        else:
            host.bases.recycle(process, last)

    def use_idle_time(self) -> None:
        """Between two rounds of a watch, import the libraries of the agents that ran last."""
        self._drop_oldest()
        for host in [] if self.forks else list(self.by_setup.values())[-_MOST_IDLE_WITHOUT_FORK:]:
            host.bases.fill_up(host.most_workers)

    def drop(self, host: Host, keeps_libraries: bool = False) -> None:
        """Forget an agent's import, so that the next test imports it again."""
        if process := host.process:
            host.process = None
            self.kill(process)
        if not keeps_libraries:
            host.bases.drop(has_forks=bool(host.workers))
        host.failure, host.can_fork = None, self.forks

    def _drop_oldest(self) -> None:
        with self._lock:
            idle = [host for host in self.by_setup.values() if (host.process or host.bases) and not host.workers]
        for host in idle[: -(_MOST_IDLE_HOSTS if self.forks else _MOST_IDLE_WITHOUT_FORK)]:
            if host.lock.acquire(blocking=False):
                if not host.workers:
                    self.drop(host)
                host.lock.release()


def _has_a_syntax_error(report: Report) -> bool:
    """It would be the same in a new process."""
    raised = (each.raised for each in report.findings if isinstance(each, LoadFailure))
    return any(each and "builtins.SyntaxError" in each.types for each in raised)
