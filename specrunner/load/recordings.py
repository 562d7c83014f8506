"""Reads and stores recordings."""

import os
from typing import Any

from specrunner.load.validation import validated
from specrunner.load.yaml_reader import read_yaml
from specrunner.source import Problem, line_span, write_whole
from specrunner.spec.recording import VERSION, Recording
from specrunner.tree import Map, locate, plain

MAX_MEGABYTES = 100


def read_recording(path: str) -> Recording:
    problems: list[Problem] = []
    documents, _ = read_yaml(path, problems, MAX_MEGABYTES)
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


def has_http(path: str) -> bool:
    """Without reading it as YAML. A replay that has none need not pay for patching the HTTP clients."""
    try:
        with open(path, "rb") as file:
            return b"http_mocks" in file.read()
    except OSError:
        return False


def store_recording(path: str, recording: dict[str, Any]) -> bool:
    """Write it, unless it failed and a good one is there."""
    from specrunner.load.yaml_writer import dump_yaml

    if recording["outcome"] != "passed" and os.path.exists(path) and _passed(path):
        return False
    write_whole(path, dump_yaml(recording))
    return True


def _passed(path: str) -> bool:
    try:
        return read_recording(path).outcome == "passed"
    except Problem:
        return False
