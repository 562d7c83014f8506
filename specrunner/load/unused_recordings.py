"""Finds the recordings that no test uses."""

import os
from contextlib import suppress

from specrunner.load.find import folders_holding
from specrunner.load.selection import Selection, Suite


def unused_recordings(selection: Selection, suite: Suite) -> list[str]:
    """Only of specs whose tests are all known: those that were read and are valid, and those that are gone."""
    tests = [test for file in suite.files if not file.invalid for test in file.tests]
    read, used = {test.path for test in tests}, {test.recording_path for test in tests if test.real_models}
    searched = {folder for target in selection.targets for folder in folders_holding("_recordings", target)}
    found = []
    for folder in searched | {os.path.dirname(path) for path in read}:
        specs = [os.path.join(folder, name) for name in _names_in(folder)]
        for name in _names_in(os.path.join(folder, "_recordings")):
            owners = {
                path for path in specs if os.path.splitext(path)[0] == os.path.join(folder, name) and _is_yaml(path)
            }
            if owners <= read and (owners or folder in searched):
                own = os.path.join(folder, "_recordings", name)
                found += [os.path.join(own, file) for file in _names_in(own) if _is_yaml(file)]
    return sorted(set(found) - used)


def _is_yaml(path: str) -> bool:
    return path.lower().endswith((".yaml", ".yml"))


def _names_in(folder: str) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)
    return []
