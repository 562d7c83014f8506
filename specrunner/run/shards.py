"""Marks a shard with what it ran on, so that shards of different runs are never joined."""

import glob
import hashlib
import os
from contextlib import suppress

from specrunner.harness.manifest import graphs_of, read_manifest
from specrunner.harness.user_imports import CannotLoad
from specrunner.load.references import split_reference
from specrunner.load.selection import Suite
from specrunner.result import Shard
from specrunner.snapshots.folder import files_for


def narrow_to_shard(suite: Suite, number: int, count: int, replays: bool) -> None:
    if not (ids := suite.ids):
        return
    paths = {path for file in suite.files for path in file.sources}
    paths.update(*map(_code_of, {test.setup.target for test in suite.tests}))
    # A shard that records changes these while the others are still to start.
    paths |= {test.recording_path for test in suite.tests if test.real_models and replays}
    paths.update(*(files_for(test.path) for test in suite.tests if test.has_snapshot))
    parts = [*ids, f"replays: {replays}", *sorted(map(_digest, paths))]
    suite.shard = Shard(number, count, hashlib.sha256(ascii(parts).encode()).hexdigest()[:16])
    suite.keep_shard(number, count)


def _code_of(reference: str) -> set[str]:
    """The agent's file and the code beside it. What it imports is unknown to a shard that runs none of its tests."""
    file, name = split_reference(reference)
    if not os.path.isabs(file):
        return set()
    if file.lower().endswith(".json"):
        with suppress(CannotLoad, KeyError):
            graph = split_reference(graphs_of(read_manifest(file), os.path.dirname(file))[name]).where
            return {file, *_python_beside(graph)}
    return {file, *_python_beside(file)}


def _python_beside(file: str) -> list[str]:
    return glob.glob(os.path.join(glob.escape(os.path.dirname(file)), "*.py")) if os.path.isabs(file) else []


def _digest(path: str) -> str:
    """Of the content alone, as each machine has its own folder, and may have its own line endings."""
    try:
        with open(path, "rb") as file:
            return hashlib.sha256(file.read().replace(b"\r\n", b"\n")).hexdigest()
    except OSError:
        return ""
