"""Reads and stores recordings."""

import functools
import os

from specrunner.load.validation import validated
from specrunner.load.yaml_reader import read_yaml
from specrunner.source import Problem, line_span, write_whole
from specrunner.spec.recording import VERSION, Recording
from specrunner.tree import Map, locate, plain

MAX_MEGABYTES = 100


def read_recording(path: str) -> Recording:
    """It is needed to choose a test's process, and then to run the test."""
    try:
        status = os.stat(path)
    except OSError:
        return parse_recording(path)
    return _read_once(path, status.st_mtime_ns, status.st_size)


@functools.lru_cache(maxsize=1000)
def _read_once(path: str, *version: int) -> Recording:
    return parse_recording(path)


def parse_recording(path: str, text: str | None = None) -> Recording:
    problems: list[Problem] = []
    documents, _ = read_yaml(path, problems, MAX_MEGABYTES, text)
    if problems:
        raise problems[0]
    if len(documents) != 1 or not isinstance(documents[0][0], Map):
        raise Problem("this is not a recording", line_span(path))
    [(tree, span)] = documents
    if type(version := plain(tree.get("version"))) is int and version > VERSION:
        cause = f"this recording has version {version}, from a newer specrunner"
        raise Problem(cause, locate(tree, span, ("version",)))
    if (recording := validated(Recording, tree, span, problems)) is None:
        raise problems[0]
    for role in ("responses", "user", "judge"):
        for index, exchange in enumerate(getattr(recording, role)):
            if (exchange.sent.continues or 0) > index:
                at = locate(tree, span, (role, index, "sent", "continues"))
                raise Problem("continues must name an earlier response", at)
    return recording


def store_recording(path: str, text: str, has_passed: bool) -> bool:
    """Write it, unless it failed and a good one is there."""
    if not has_passed and os.path.exists(path) and _passed(path):
        return False
    write_whole(path, text)
    return True


def _passed(path: str) -> bool:
    try:
        return read_recording(path).outcome == "passed"
    except Problem:
        return False
