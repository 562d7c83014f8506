"""Looks after the processes of a command: starts and guards them, hears their reports, and explains their ends."""

import signal
import threading
from contextlib import suppress

from specrunner import masking, seccomp
from specrunner.failures import LoadFailure, Timeout
from specrunner.load.test import Setup
from specrunner.result import Finding
from specrunner.run.processes.firewall import Firewall
from specrunner.run.processes.launcher import Broken, Launcher, Process
from specrunner.run.processes.proxy import start_proxy
from specrunner.worker.attempts import first_attempt
from specrunner.worker.capture import left_behind
from specrunner.worker.protocol import Report, timeout_finding

IMPORT_TIMEOUT = 120
_SECONDS_TO_ANSWER = 1.5
_FIRST_CRASH_CODE = 0x80000000


class Stopped(Exception):
    """The run is being stopped, and its processes are gone."""


class Supervisor:
    """All the worker processes that are alive."""

    def __init__(self, launcher: Launcher) -> None:
        self._launcher, self.forks = launcher, launcher.forks
        self._alive: set[Process] = set()
        self._lock = threading.RLock()
        self._proxy_port: int | None = None
        self.common: dict[str, None] = {}
        """The libraries that the root imports once for all agents."""
        self.is_stopped = False

    def start(self, setup: Setup) -> Process:
        """A process that has no agent yet."""
        if self.is_stopped:
            raise Stopped
        try:
            process = self.adopt(self._launcher.start(list(self.common)))
            process.wait_until_ready()
            process.proxy_port = self._guard(process, setup)
        except (OSError, EOFError):
            hint = "Check the limits on open files (ulimit -n) and on memory, and the space for temporary files."
            broken = Broken(f"A worker process could not be started. {hint}")
            raise Stopped if self.is_stopped else broken from None
        return process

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

    def adopt(self, process: Process) -> Process:
        with self._lock:
            self._alive.add(process)
            if self.is_stopped:
                process.kill()
                raise Stopped
        return process

    def send(self, process: Process, command: str, argument: object) -> None:
        # If it has died, the next receive tells how.
        with suppress(OSError):
            process.connection.send((command, argument))

    def ask(self, process: Process, command: str, argument: object) -> Report:
        """For the commands that import."""
        self.send(process, command, argument)
        return self.receive(process, IMPORT_TIMEOUT, IMPORT_TIMEOUT, is_import=True)

    def receive(self, process: Process, limit: float, stated_limit: float, is_import: bool = False) -> Report:
        """The next report, or one that says how the process hung or died."""
        try:
            if report := _next_report(process, limit):
                process.may_unload = report.may_unload
                process.has_imported_libraries |= bool(report.libraries)
                return report
        except (OSError, EOFError):
            return self.ended(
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
        output = report.output or output
        return Report(findings, 0, limit, output, (), report.metrics, report.transcript, traces=report.traces)

    def _ask_where(self, process: Process) -> Report | None:
        """Ask a hung worker where it stands. One that is stuck outside Python does not answer."""
        with suppress(OSError, EOFError):
            process.ask_where()
            return _next_report(process, _SECONDS_TO_ANSWER)
        return None

    def ended(self, process: Process, what: str) -> Report:
        if self.is_stopped:
            raise Stopped
        process.kill(with_descendants=True)
        code = process.exit_code()
        self._alive.discard(process)
        output, doing = left_behind(self._launcher.scratch, process.pid)
        if code is not None and code >= _FIRST_CRASH_CODE:
            what += f" by a crash, with the Windows code 0x{code:X}"
        elif code is not None:
            what += f" with exit code {code}" if code >= 0 else f" by signal {-code} ({signal.strsignal(-code)})"
        return Report((Finding(f"{what} {doing}".rstrip(), kind="error"),), 0, output=output)

    def kill(self, process: Process, last: Report | None = None) -> None:
        process.kill(with_descendants=bool(last and last.started_a_process))
        if process in self._alive:
            self._alive.discard(process)
            process.release()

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
