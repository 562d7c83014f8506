"""Gives out workers in which an agent has just been imported.

The root process imports the frameworks. For each setup, a fork of it imports the agent and becomes that agent's host.
Workers are forks of the host, so a fresh one costs no import. An agent that cannot be forked is imported in each.
"""

import signal
import threading
from contextlib import suppress
from dataclasses import dataclass, field, replace

from specrunner import masking, seccomp
from specrunner.failures import LoadFailure, Timeout
from specrunner.load.test import Setup
from specrunner.result import Finding
from specrunner.run.processes.firewall import Firewall
from specrunner.run.processes.launcher import Broken, CannotFork, Launcher, Process
from specrunner.run.processes.proxy import start_proxy
from specrunner.worker.attempts import first_attempt
from specrunner.worker.capture import left_behind
from specrunner.worker.protocol import FileUse, Job, Prepare, Report, timeout_finding

IMPORT_TIMEOUT = 120
_SECONDS_TO_ANSWER = 1.5
_MOST_IDLE_HOSTS = 16
# The root imports these once for all agents. What they read from the environment is read again in each host.
_COMMON = ("langchain", "langgraph", "deepagents", "openai", "anthropic", "specrunner.")


class Stopped(Exception):
    """The run is being stopped, and its processes are gone."""


@dataclass
class Host:
    """The processes of one setup."""

    setup: Setup
    can_fork: bool
    process: Process | None = None
    failure: Report | None = None
    """How the import went wrong, when that is the same for every test."""
    preloads: bool = True
    libraries: dict[str, None] = field(default_factory=dict)
    workers: set[Process] = field(default_factory=set)
    files: set[FileUse] = field(default_factory=set)
    lock: threading.Lock = field(default_factory=threading.Lock)


class Hosts:
    """All the worker processes of a command."""

    def __init__(self, launcher: Launcher, traces: bool = False, watches_files: bool = False) -> None:
        self._launcher, self._traces, self._watches_files = launcher, traces, watches_files
        self.by_setup: dict[Setup, Host] = {}
        self._common: dict[str, None] = {}
        self._alive: set[Process] = set()
        self._lock = threading.RLock()
        self._proxy_port: int | None = None
        self.is_stopped = False

    def of(self, setup: Setup) -> Host:
        with self._lock:
            return self.by_setup.setdefault(setup, Host(setup, self._launcher.forks))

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
                libraries = list(host.libraries) if host.preloads else []
                return self._adopt(host.process.fork(libraries, may_warm_up=host.preloads), host)
            except CannotFork:
                # Its workers would die with it, so it stays until the end.
                host.process, host.preloads = None, False
            except (OSError, EOFError):
                self.drop(host)
        started, host.can_fork = self._import(host, job)
        if isinstance(started, Report) or not host.can_fork:
            return started
        host.workers.discard(started)
        host.process = started
        self._drop_oldest()
        try:
            return self._adopt(started.fork([]), host)
        except (OSError, EOFError):
            return self._ended(started, "the agent's import ended its process")

    def _import(self, host: Host, job: Job) -> tuple[Process | Report, bool]:
        try:
            process = self._adopt(self._launcher.start(list(self._common)), host)
            process.wait_until_ready()
            proxy_port = self._guard(process, host.setup)
        except (OSError, EOFError):
            hint = "Check the limits on open files (ulimit -n) and on memory, and the space for temporary files."
            broken = Broken(f"A worker process could not be started. {hint}")
            raise Stopped if self.is_stopped else broken from None
        libraries = tuple(host.libraries) if host.preloads else ()
        traces = self._traces and host.setup.may_trace
        self.send(process, "prepare", Prepare(host.setup, job, traces, self._watches_files, proxy_port, libraries))
        report = self.receive(process, IMPORT_TIMEOUT, IMPORT_TIMEOUT, is_import=True)
        self._common.update((name, None) for name in report.libraries if name.startswith(_COMMON))
        host.files.update(report.files)
        if not report.findings:
            return process, report.is_fresh
        self.retire(host, process, report)
        report.findings = tuple(replace(each, at=each.at or ("agent",)) for each in report.findings)
        host.failure = None if report.depends_on_test else report
        return replace(report), False

    def _guard(self, process: Process, setup: Setup) -> int | None:
        """The files and the network by the kernel, or else the network by the proxy whose port this gives."""
        if seccomp.can_read(process.pid):
            process.connection.send(("seal", not setup.live))
            if process.receive():
                from multiprocessing.reduction import recv_handle

                Firewall(recv_handle(process.connection), setup.allow_hosts, self._launcher.scratch, process.pid)
                return None
        if setup.live:
            return None
        with self._lock:
            self._proxy_port = self._proxy_port or start_proxy(self._launcher.scratch)
        return self._proxy_port

    def _adopt(self, process: Process, host: Host) -> Process:
        with self._lock:
            self._alive.add(process)
            host.workers.add(process)
            if self.is_stopped:
                process.kill()
                raise Stopped
        return process

    def send(self, process: Process, command: str, argument: object) -> None:
        # If it has died, the next receive tells how.
        with suppress(OSError):
            process.connection.send((command, argument))

    def receive(self, process: Process, limit: float, stated_limit: float, is_import: bool = False) -> Report:
        """The next report, or one that says how the process hung or died."""
        try:
            if report := _next_report(process, limit):
                return report
        except (OSError, EOFError):
            return self._ended(
                process, "the agent's import ended its process" if is_import else "the agent ended its process"
            )
        report = self._ask_where(process) or Report()
        process.kill(with_descendants=True)
        output, doing = left_behind(self._launcher.scratch, process.pid)
        findings = report.findings or (timeout_finding(stated_limit, doing),)
        if attempt := first_attempt(self._launcher.scratch, process.pid):
            # A client that tries again and again is why the time ran out.
            findings = (attempt,)
        elif is_import and isinstance(findings[0], Timeout):
            hint = "Importing its file must not start a server or wait for input."
            cause = f"the agent does not load: its import ran past {limit:g} s"
            findings = (LoadFailure(cause, ("agent",), hint=hint, kind="error", frames=findings[0].frames),)
        return Report(findings, 0, limit, report.output or output, (), report.metrics, report.transcript)

    def _ask_where(self, process: Process) -> Report | None:
        """Ask a hung worker where it stands. One that is stuck outside Python does not answer."""
        with suppress(OSError, EOFError):
            process.ask_where()
            return _next_report(process, _SECONDS_TO_ANSWER)
        return None

    def _ended(self, process: Process, what: str) -> Report:
        if self.is_stopped:
            raise Stopped
        process.kill(with_descendants=True)
        code = process.exit_code()
        self._alive.discard(process)
        output, doing = left_behind(self._launcher.scratch, process.pid)
        if code is not None:
            what += f" with exit code {code}" if code >= 0 else f" by signal {-code} ({signal.strsignal(-code)})"
        return Report((Finding(f"{what} {doing}".rstrip(), kind="error"),), 0, output=output)

    def retire(self, host: Host, process: Process, last: Report | None = None) -> None:
        process.kill(with_descendants=bool(last and last.started_a_process))
        host.workers.discard(process)
        if process in self._alive:
            self._alive.discard(process)
            process.release()

    def drop(self, host: Host) -> None:
        """Forget an agent's import, so that the next test imports it again."""
        if process := host.process:
            host.process = None
            self.retire(host, process)
        host.failure, host.can_fork = None, self._launcher.forks

    def _drop_oldest(self) -> None:
        with self._lock:
            idle = [host for host in self.by_setup.values() if host.process and not host.workers]
        for host in idle[:-_MOST_IDLE_HOSTS]:
            if host.lock.acquire(blocking=False):
                if not host.workers:
                    self.drop(host)
                host.lock.release()

    def stop(self, thoroughly: bool = False) -> None:
        with self._lock:
            self.is_stopped = True
            for process in list(self._alive):
                process.kill(with_descendants=thoroughly)
        self._launcher.stop()


def _next_report(process: Process, seconds: float) -> Report | None:
    while process.connection.poll(seconds):
        if isinstance(message := process.receive(), Report):
            return message
        masking.adopt(message)
    return None
