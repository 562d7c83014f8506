"""Holds tests to their snapshots and, under --update, stores the new ones."""

import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from specrunner.failures import SnapshotTaken
from specrunner.load.find import folders_holding
from specrunner.load.selection import Selection, Suite
from specrunner.load.test import Test
from specrunner.phrasing import as_json, counted
from specrunner.result import Finding, Result
from specrunner.snapshots.changes import Change, changes
from specrunner.snapshots.entries import Entries, Entry, digest
from specrunner.snapshots.folder import NAME, Folder, files_for, key_of
from specrunner.source import Problem, place_of

_UNSTEADY = "from one run to the next, ", "Mock what it comes from, or name it under replay_ignore."
_CHANGED = "", "If the change is meant, run again with --update."


class Snapshots:
    """Those of one run."""

    def __init__(self, updates: bool = False) -> None:
        self.updates = updates
        self._folders: dict[str, Folder] = {}
        self._new: dict[tuple[str, str], Entries] = {}
        """By file and key: what --update will store."""

    def _folder(self, path: str) -> Folder:
        return self._folders.get(path) or self._folders.setdefault(path, Folder(path))

    def _find(self, test: Test) -> tuple[Folder, str, str]:
        file = files_for(test.path)[0]
        return self._folder(os.path.dirname(file)), file, key_of(test.case.trial or test.case.name)

    def now(self, test: Test) -> str:
        """When the test's clock starts. It is empty if the snapshot cannot be read, which `digest` reports."""
        with suppress(Problem):
            return self._find(test)[0].now
        return ""

    def digest(self, test: Test) -> str | Finding:
        """Of the snapshot that the test must match. It is empty if there is none."""
        folder, file, key = self._find(test)
        try:
            entries = self._new.get((file, key)) or (folder.now and folder.entries(file, key))
        except Problem as problem:
            return unreadable(problem)
        return digest(entries) if entries else ""

    def is_new(self, test: Test, findings: tuple[Finding, ...]) -> bool:
        """Whether --update takes this run as the snapshot: only its snapshot failed, and no other run has given one."""
        place = self._find(test)[1:]
        is_alone = bool(findings) and all(isinstance(each, SnapshotTaken) for each in findings)
        if not (self.updates and is_alone and not test.known_bug and place not in self._new):
            return False
        self._new[place] = _entries(findings[0])
        return True

    def forget(self, test: Test) -> None:
        self._new.pop(self._find(test)[1:], None)

    def explained(self, test: Test, taken: SnapshotTaken) -> list[Finding]:
        (folder, file, key), is_cut_short = self._find(test), taken.kind == "aftermath"
        first_run = self._new.get((file, key))
        if not (old := first_run or folder.entries(file, key)):
            hint = f"Write it, read it and commit it: {test.case.command('--update')}"
            return (
                [] if is_cut_short else [Finding("snapshot: this test has none yet", taken.at, hint=hint, kind="stale")]
            )
        lead, hint = _UNSTEADY if first_run else _CHANGED
        found = list(_once_each(changes(old, _entries(taken), is_cut_short)))
        return [
            Finding(
                f"snapshot: {lead}{change.cause}",
                taken.at,
                as_json(change.old),
                as_json(change.new),
                hint,
                # Of a run that was stopped, the end is missing for that reason alone.
                "aftermath" if is_cut_short and change.reaches_the_end else "check",
                place=None if first_run else replace(place_of(folder.span(file, key, change.position)), text=""),
                change=change.key,
            )
            for change in found
        ]

    def store(self, selection: Selection, suite: Suite, results: dict[str, Result], is_whole: bool) -> str:
        """Gives what was done, in words. A test whose snapshot cannot be stored gets an error among `results`."""
        used = _keys_in_use(selection, suite) if is_whole else {}
        done: Counter[str] = Counter()
        for path in {
            *(os.path.dirname(file) for file, _ in self._new),
            *filter(os.path.isdir, map(os.path.dirname, used)),
        }:
            new = {place: entries for place, entries in self._new.items() if os.path.dirname(place[0]) == path}
            try:
                done.update(removed=self._write(self._folder(path), new, used), wrote=len(new))
            except (Problem, OSError) as error:
                finding = (
                    unreadable(error)
                    if isinstance(error, Problem)
                    else Finding(f"the snapshot cannot be written: {error}", kind="error")
                )
                for test in (each for each in suite.tests if self._find(each)[1:] in new):
                    results[test.case.id] = Result(test.case, "error", (finding,))
        said = [f"wrote {counted(done['wrote'], 'snapshot')}"] if done["wrote"] else []
        said += [f"removed {counted(done['removed'], 'snapshot')} that no test uses"] if done["removed"] else []
        return f"--update {' and '.join(said)}. Read the changes in {NAME}/, and commit them." if said else ""

    def store_spec(self, tests: list[Test]) -> None:
        """For a spec that init has written, these are all its tests. It may raise Problem or OSError."""
        if places := {self._find(test)[1:] for test in tests if test.has_snapshot and not test.skip}:
            folder, file, _ = self._find(tests[0])
            new = {place: entries for place, entries in self._new.items() if place in places}
            self._write(folder, new, {file: {key for _, key in places}})

    def _write(self, folder: Folder, new: dict[tuple[str, str], Entries], used: dict[str, set[str]]) -> int:
        """Gives how many it has removed."""
        files = folder.everything()
        unused = [(file, key) for file in files.keys() & used.keys() for key in files[file].keys() - used[file]]
        for file, key in unused:
            del files[file][key]
        for (file, key), entries in new.items():
            files.setdefault(file, {})[key] = entries
        if unused or new:
            folder.write(files)
        return len(unused)


def unreadable(problem: Problem) -> Finding:
    cause = f"the snapshot cannot be read: {problem.cause}"
    return Finding(cause, hint=problem.hint, kind="error", place=place_of(problem.span))


def _entries(taken: Finding) -> Entries:
    assert isinstance(taken, SnapshotTaken)
    return tuple(Entry(*each) for each in taken.entries)


def _once_each(found: Iterable[Change]) -> Iterable[Change]:
    """A prompt that has changed is sent in many calls."""
    first: dict[str, Change] = {}
    for change in found:
        first.setdefault(change.key, change)
    return first.values()


def _keys_in_use(selection: Selection, suite: Suite) -> dict[str, set[str]]:
    """By snapshot file: of each spec whose tests were all selected, and of each that is gone from a searched folder."""
    if selection.keywords or selection.tags or selection.excluded_tags:
        return {}
    whole = {path for path, names in selection.files().items() if names is None}
    used: dict[str, set[str]] = {}
    for folder in (each for target in selection.targets for each in folders_holding(NAME, target)):
        owned = {file for name in os.listdir(folder) for file in files_for(os.path.join(folder, name))}
        there = (os.path.join(folder, NAME, name) for name in os.listdir(os.path.join(folder, NAME)))
        used |= {file: set() for file in there if file not in owned}
    for file in suite.files:
        if file.tests and not file.invalid and file.tests[0].path in whole:
            keys = {key_of(test.case.trial or test.case.name) for test in file.tests if test.has_snapshot}
            used[files_for(file.tests[0].path)[0]] = keys
    return used
