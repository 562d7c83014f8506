"""Finds the tests that a saved file affects, and sees that no old code runs for them."""

import importlib.util
import os
import time
from collections.abc import Iterator
from contextlib import suppress

import watchfiles

from specrunner.load.find import PROJECT_FILES, is_spec_name
from specrunner.load.loader import LoadedFile, Loader
from specrunner.load.references import split_reference
from specrunner.load.selection import Selection, Suite
from specrunner.load.test import Test
from specrunner.run.processes.hosts import Hosts
from specrunner.usage import BadUsage

# An editor saves in several steps, all within a few milliseconds.
_QUIET_MILLISECONDS = 5
_LOOK_UP_MILLISECONDS = 200


class Watcher:
    """Keeps the loaded specs, and when each file behind them was last saved."""

    def __init__(self, selection: Selection, hosts: Hosts) -> None:
        self._selection, self._hosts = selection, hosts
        self._names = selection.files()
        self._files: dict[str, LoadedFile] = {}
        self._stamps: dict[str, tuple[int, int] | None] = {}
        self._round_began = time.time_ns()

    def rounds(self) -> Iterator[tuple[float, Suite]]:
        """All the tests, then those that each change affects, each with the time when it was noticed."""
        yield time.perf_counter(), self._affected(set(), set(self._names))
        while not self._hosts.is_stopped:
            folders = self._folders()
            changes = watchfiles.watch(
                *folders, watch_filter=None, step=_QUIET_MILLISECONDS, debounce=100, recursive=False,
                rust_timeout=_LOOK_UP_MILLISECONDS, yield_on_timeout=True, ignore_permission_denied=True,
            )  # fmt: skip
            for events in changes:
                noticed = time.perf_counter()
                # Events only say when to look. What was saved while the tests ran is found by its stamp too.
                suite = self._affected(self._changed({path for _, path in events}), self._new_specs())
                if self._hosts.is_stopped:
                    return
                if suite.tests or suite.invalid:
                    yield noticed, suite
                if self._folders() != folders:
                    break

    def _known(self) -> set[str]:
        hosts = self._hosts.by_setup.values()
        recordings = (test.recording_path for file in self._files.values() for test in file.tests if test.real_models)
        return set(recordings).union(*(file.sources for file in self._files.values()), *(each.files for each in hosts))

    def _folders(self) -> set[str]:
        named = (os.path.abspath(target.partition("::")[0]) for target in self._selection.targets)
        broken = (split_reference(host.setup.target).where for host in self._hosts.by_setup.values() if host.failure)
        return set(filter(os.path.isdir, {*named, *map(os.path.dirname, {*self._known(), *broken})})) or {os.getcwd()}

    def _changed(self, events: set[str]) -> set[str]:
        changed = set()
        for path in self._known():
            stamp = _stamp(path)
            # A file that a run has just told us of may have been saved after that run read it.
            is_late = stamp is not None and self._round_began < stamp[0] <= time.time_ns()
            if (is_late and path not in self._stamps) or self._stamps.get(path, stamp) != stamp:
                changed.add(path)
            self._stamps[path] = stamp
        added = (path for path in events - self._stamps.keys() if path.endswith((".py", ".env", *PROJECT_FILES)))
        return changed.union(added)

    def _new_specs(self) -> set[str]:
        with suppress(BadUsage):
            self._names = self._selection.files()
        for gone in self._files.keys() - self._names.keys():
            del self._files[gone]
        return self._names.keys() - self._files.keys()

    def _affected(self, changed: set[str], new: set[str]) -> Suite:
        suite, loader = Suite(), Loader()
        if not changed and not new:
            return suite
        self._round_began = time.time_ns()
        stale = self._drop_stale_hosts(changed)
        has_new_project = any(os.path.basename(path) in PROJECT_FILES and path not in self._stamps for path in changed)
        for path, names in self._names.items():
            is_reloaded = path in new or has_new_project or not changed.isdisjoint(self._files[path].sources)
            if is_reloaded:
                self._stamps[path] = _stamp(path)
                self._files[path] = file = loader.load(path)
                if file.invalid:
                    suite.invalid.append(file.invalid)
            if is_reloaded or stale or any(map(is_spec_name, map(os.path.basename, changed))):
                tests = self._chosen(self._files[path], names)
                suite.tests += tests if is_reloaded else [test for test in tests if _depends(test, stale, changed)]
        suite.junit_file_attribute = loader.junit_file_attribute
        return suite

    def _chosen(self, file: LoadedFile, names: set[str] | None) -> list[Test]:
        """If the test that was named has been renamed, its whole file runs."""
        try:
            return self._selection.tests_in(file, names)
        except BadUsage:
            return self._selection.tests_in(file, None)

    def _drop_stale_hosts(self, changed: set[str]) -> set[str]:
        sources = [path for path in changed if path.endswith(".py")]
        for path in sources:
            with suppress(OSError):
                os.remove(importlib.util.cache_from_source(path))
        is_environment = any(path.endswith(".env") for path in changed)
        stale = set()
        for host in self._hosts.by_setup.values():
            if is_environment or not changed.isdisjoint(host.files) or (host.failure and sources):
                stale.add(host.setup.target)
                self._hosts.drop(host)
            elif host.failure:
                self._hosts.drop(host)
        return stale


def _depends(test: Test, stale: set[str], changed: set[str]) -> bool:
    return test.setup.target in stale or (test.real_models and test.recording_path in changed)


def _stamp(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
