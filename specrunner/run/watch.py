"""Finds the tests that a saved file affects, and sees that no old code runs for them."""

import importlib.util
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress

import watchfiles

from specrunner.load.find import PROJECT_FILES, folders_above, is_spec_name
from specrunner.load.loader import LoadedFile, Loader
from specrunner.load.references import NODE_SUFFIXES, split_reference
from specrunner.load.selection import Selection, Suite
from specrunner.load.test import Test
from specrunner.run.processes.hosts import Host, Hosts
from specrunner.snapshots.folder import files_for
from specrunner.usage import BadUsage
from specrunner.worker.protocol import FileUse

_SOURCES = (".py", *NODE_SUFFIXES)
# An editor saves in several steps, all within a few milliseconds.
_QUIET_MILLISECONDS = 5
_LOOK_UP_MILLISECONDS = 200


class Watcher:
    """Keeps the loaded specs, and when each file behind them was last saved."""

    def __init__(
        self,
        selection: Selection,
        hosts: Hosts,
        reports: list[str],
        loading: Callable[[], AbstractContextManager[None]],
    ) -> None:
        self._selection, self._hosts, self._loading = selection, hosts, loading
        self._own = {path for report in reports for path in folders_above(os.path.abspath(report))}
        self._names = selection.files()
        self._files: dict[str, LoadedFile] = {}
        self._stamps: dict[FileUse, object] = {}
        self._round_began = time.time_ns()

    def rounds(self) -> Iterator[tuple[float, Suite]]:
        """All the tests, then those that each change affects, each with the time when it was noticed."""
        yield time.perf_counter(), self._affected(set(), set(self._names))
        self._hosts.use_idle_time()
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
                    self._hosts.use_idle_time()
                if self._folders() != folders:
                    break

    def note_what_tests_wrote(self) -> None:
        """What the agent changes itself is no reason to run it again, which would never end."""
        written = {path for host in self._hosts.by_setup.values() for path, use in host.files if use == "written"}
        folders = set(map(os.path.dirname, written))
        for path, use in self._known():
            if path in written or (use == "listed" and path in folders):
                self._stamps[path, use] = self._stamp((path, use))

    def _known(self) -> set[FileUse]:
        recordings = (test.recording_path for file in self._files.values() for test in file.tests if test.real_models)
        snapshots = (files_for(test.path) for file in self._files.values() for test in file.tests if test.has_snapshot)
        loaded = set(recordings).union(*snapshots, *(file.sources for file in self._files.values()))
        used = {each for host in self._hosts.by_setup.values() for each in host.files if each[1] != "written"}
        return used.union((path, "read") for path in loaded)

    def _folders(self) -> set[str]:
        named = (os.path.abspath(target.partition("::")[0]) for target in self._selection.targets)
        broken = (split_reference(host.setup.target).where for host in self._hosts.by_setup.values() if host.failure)
        read = (path for path, use in self._known() if use == "read")
        return set(filter(os.path.isdir, {*named, *map(os.path.dirname, {*read, *broken})})) or {os.getcwd()}

    def _changed(self, events: set[str]) -> set[FileUse]:
        changed = set()
        for each in self._known():
            stamp = self._stamp(each)
            is_changed = self._stamps[each] != stamp if each in self._stamps else self._is_late(each)
            if is_changed:
                changed.add(each)
            self._stamps[each] = stamp
        added: set[FileUse] = {(path, "read") for path in events if path.endswith((*_SOURCES, ".env", *PROJECT_FILES))}
        return changed | (added - self._stamps.keys())

    def _is_late(self, used: FileUse) -> bool:
        """A file that a run has just told us of may have been saved after that run looked at it."""
        path, use = used
        with suppress(OSError, ValueError):
            for each in self._listing(path) if use == "listed" else [path]:
                status = os.stat(each)
                if stat.S_ISREG(status.st_mode) and self._round_began < status.st_mtime_ns <= time.time_ns():
                    return each not in self._own
        return False

    def _stamp(self, used: FileUse) -> object:
        """As much of a file as the agent has seen."""
        path, use = used
        try:
            status = os.stat(path)
            if use == "listed":
                return self._listing(path)
        except (OSError, ValueError):
            return None
        is_read = use == "read" and stat.S_ISREG(status.st_mode) and path not in self._own
        return (status.st_mtime_ns, status.st_size) if is_read else "there"

    def _listing(self, folder: str) -> set[str]:
        """Without our reports, and the files that editors keep beside the one being edited."""
        names = (name for name in os.listdir(folder) if not name.startswith((".", "#", "~$")) and name[-1] != "~")
        return {os.path.join(folder, name) for name in names if name != "__pycache__"} - self._own

    def _new_specs(self) -> set[str]:
        with suppress(BadUsage):
            self._names = self._selection.files()
        for gone in self._files.keys() - self._names.keys():
            del self._files[gone]
        return self._names.keys() - self._files.keys()

    def _affected(self, uses: set[FileUse], new: set[str]) -> Suite:
        suite, loader, changed = Suite(), Loader(), {path for path, _ in uses}
        if not changed and not new:
            return suite
        self._round_began = time.time_ns()
        stale = self._drop_stale_hosts(uses)
        has_new_project = any(os.path.basename(path) in PROJECT_FILES for path, _ in uses - self._stamps.keys())
        for path, names in self._names.items():
            is_reloaded = path in new or has_new_project or not changed.isdisjoint(self._files[path].sources)
            if is_reloaded:
                self._stamps[path, "read"] = self._stamp((path, "read"))
                with self._loading():
                    self._files[path] = file = loader.load(path)
                if file.invalid:
                    suite.invalid.append(file.invalid)
            if is_reloaded or stale or any(map(is_spec_name, map(os.path.basename, changed))):
                tests = self._chosen(self._files[path], names)
                suite.tests += tests if is_reloaded else [test for test in tests if _depends(test, stale, changed)]
        suite.files = list(self._files.values())
        suite.junit_file_attribute = loader.junit_file_attribute
        return suite

    def _chosen(self, file: LoadedFile, names: set[str] | None) -> list[Test]:
        """If the test that was named has been renamed, its whole file runs."""
        try:
            return self._selection.tests_in(file, names)
        except BadUsage:
            return self._selection.tests_in(file, None)

    def _drop_stale_hosts(self, changed: set[FileUse]) -> set[str]:
        sources = [path for path, _ in changed if path.endswith(_SOURCES)]
        for path in sources:
            with suppress(OSError):
                os.remove(importlib.util.cache_from_source(path))
        is_environment = any(path.endswith(".env") for path, _ in changed)
        stale = set()
        for host in self._hosts.by_setup.values():
            if is_environment or not changed.isdisjoint(host.files) or (host.failure and sources):
                stale.add(host.setup.target)
                self._hosts.drop(host, keeps_libraries=not is_environment and _keeps_libraries(host, changed))
            elif host.failure:
                self._hosts.drop(host)
        return stale


def _keeps_libraries(host: Host, changed: set[FileUse]) -> bool:
    """A base has read the agent's file only to find its package, but it has copied what `files` names."""
    return all(
        path.endswith(".py") and use == "read" and not host.setup.files for path, use in changed & host.bases.files
    )


def _depends(test: Test, stale: set[str], changed: set[str]) -> bool:
    if test.has_snapshot and not changed.isdisjoint(files_for(test.path)):
        return True
    return test.setup.target in stale or (test.real_models and test.recording_path in changed)
