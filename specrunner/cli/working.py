"""Worker processes for the length of a command."""

import signal
from typing import Any, Self

import click

from specrunner.cli import options
from specrunner.exit_codes import OWN_FAULT
from specrunner.run.processes.hosts import Hosts
from specrunner.run.processes.launcher import Broken, Launcher
from specrunner.run.processes.pool import Pool
from specrunner.run.runner import Runner


class _CannotWork(click.ClickException):
    exit_code = OWN_FAULT


class Working:
    """A signal stops the workers, and lets the command finish its reports."""

    def __init__(self, launcher: Launcher, given: dict[str, Any]) -> None:
        self.hosts = Hosts(launcher, given.get("langsmith", False), given.get("watch", False))
        jobs = given.get("jobs")
        self.runner = Runner(
            Pool(self.hosts, jobs or options.cores(), given.get("live_jobs") or jobs or options.LIVE_JOBS)
        )
        self.signal: int | None = None

    def __enter__(self) -> Self:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):
                signal.signal(number, self._on_signal)
        return self

    def _on_signal(self, number: int, frame: object) -> None:
        if self.signal is None:
            self.signal = number
            self.hosts.stop(thoroughly=True)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.hosts.stop()
        if isinstance(error, Broken):
            raise _CannotWork(str(error)) from None
