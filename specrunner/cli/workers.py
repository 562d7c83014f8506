"""Worker processes for the length of a command."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from specrunner.cli.options import LIVE_JOBS, load
from specrunner.exit_codes import OWN_FAULT, stopped_by

if TYPE_CHECKING:
    from specrunner.load.selection import Suite
    from specrunner.run.runner import Runner


class _CannotWork(click.ClickException):
    exit_code = OWN_FAULT


@dataclass
class Workers:
    """The runner of a command, and the signal that stopped it, if any."""

    runner: "Runner"
    signal: int | None = None
    _is_loading: bool = False

    def stop(self, number: int, frame: object) -> None:
        """A signal stops the workers, and lets the command finish its reports."""
        if self.signal is None:
            self.signal = number
            self.runner.pool.hosts.stop(thoroughly=True)
        if self._is_loading:
            raise KeyboardInterrupt

    @contextmanager
    def loading(self) -> Iterator[None]:
        """While specs are read there is nothing to report yet, so a signal ends the command at once."""
        self._is_loading = True
        try:
            if self.signal:
                raise KeyboardInterrupt
            yield
        finally:
            self._is_loading = False

    def load(self, given: dict[str, Any]) -> "Suite":
        with self.loading():
            return load(given)


@contextmanager
def start_workers(given: dict[str, Any], targets: tuple[str, ...]) -> Iterator[Workers]:
    """`targets` are the specs or the agent that the command names. Import the command's work inside the block."""
    from specrunner.run.processes.launcher import Broken, Launcher

    # First of all, so that the agent's framework is imported while the rest of specrunner and the specs are.
    with Launcher(targets) as launcher:
        from specrunner.run.processes.cores import usable_cores
        from specrunner.run.processes.hosts import Hosts, Stopped
        from specrunner.run.processes.pool import Pool
        from specrunner.run.runner import Runner

        hosts, jobs = Hosts(launcher, given.get("langsmith", False), given.get("watch", False)), given.get("jobs")
        workers = Workers(Runner(Pool(hosts, jobs or usable_cores(), given.get("live_jobs") or jobs or LIVE_JOBS)))
        for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
            number = getattr(signal, name, None)
            if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):
                signal.signal(number, workers.stop)
        try:
            yield workers
        except (Stopped, KeyboardInterrupt):
            click.echo("\nStopped.")
            raise click.exceptions.Exit(stopped_by(workers.signal or signal.SIGINT)) from None
        except Broken as error:
            raise _CannotWork(str(error)) from None
        finally:
            hosts.stop()
    if workers.runner.had_own_fault and not workers.signal:
        raise click.exceptions.Exit(OWN_FAULT)
