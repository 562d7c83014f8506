"""Finds spec files, and the project file above each."""

import os
from collections.abc import Iterator

PROJECT_FILES = ("specrunner.yaml", "specrunner.yml")


def is_spec_name(name: str) -> bool:
    lower = name.lower()
    return lower.endswith((".yaml", ".yml")) and not name.startswith(("_", ".")) and lower not in PROJECT_FILES


def spec_files(path: str) -> Iterator[str]:
    """The file itself, or the specs in a folder and below, in a stable order."""
    path = os.path.abspath(path)
    if not os.path.isdir(path):
        if os.path.basename(path).lower() not in PROJECT_FILES:
            yield path
        return
    visited = set()
    unreadable: list[OSError] = []
    for folder, folders, names in os.walk(path, followlinks=True, onerror=unreadable.append):
        real = os.path.realpath(folder)
        folders[:] = [] if real in visited else sorted(name for name in folders if not name.startswith(("_", ".")))
        if real not in visited:
            yield from (os.path.join(folder, name) for name in sorted(names) if is_spec_name(name))
        visited.add(real)
    # Reading one as a file fails with the cause, so that its specs are not left out in silence.
    yield from (error.filename for error in unreadable)


def folders_holding(name: str, target: str) -> Iterator[str]:
    """The folders of specs, in this one and below, that have a folder of this name."""
    for folder, folders, _ in os.walk(os.path.abspath(target)):
        yield from [folder] if name in folders else []
        folders[:] = [each for each in folders if not each.startswith(("_", "."))]


def folders_above(folder: str) -> Iterator[str]:
    """The folder itself, then each one that holds it."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def project_file(folder: str) -> str | None:
    candidates = (os.path.join(each, name) for each in folders_above(folder) for name in PROJECT_FILES)
    return next(filter(os.path.isfile, candidates), None)
