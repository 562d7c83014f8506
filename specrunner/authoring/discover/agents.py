"""Which agents a command means."""

import os
import re
from contextlib import suppress
from pathlib import Path

from specrunner.harness.manifest import MANIFEST, graphs_of, read_manifest
from specrunner.harness.user_imports import CannotLoad
from specrunner.load.references import NODE_SUFFIXES, split_reference
from specrunner.phrasing import shell_word
from specrunner.usage import BadUsage

_ASSIGNED = re.compile(
    rb"(?m)^(?=(?:\w*agent|\w*graph|chain)\b|.* = (?:(?!re\.)\S+\.compile|create_\w*agent|\w*Agent)[(\[])"
    rb"(\w+)(?::[^=\n]+)? = "
)
# These hold the other agents of their file.
_TOPMOST = re.compile(
    rb"(?m)^(?:@CrewBase\s+class |class (?=\w+\(Flow\b)|(?=root_agent\b|\w+(?::[^=\n]+)? = Crew\())(\w+)"
)
_FACTORY = re.compile(rb"(?m)^(?:async )?def ((?:build|make|create|get)_(?:\w*agent|\w*graph))\(")
_EXPORTED = re.compile(
    rb"(?m)^export (?:const|(?:async )?function) "
    rb"(?=\w*(?:[aA]gent|[gG]raph)\b|.* = (?:await )?(?:\S+\.compile|create\w*Agent|new \w*Agent)\()(\w+)"
)
_APP = re.compile(
    rb"(?m)^(?:(?=\w+(?::[^=\n]+)? = (?:FastAPI|Flask|Starlette|get_[aw]sgi_application)\()|def (?=create_app\())(\w+)"
)
_FORMS = "Name it as path/to/file.py:name, package.module:name or langgraph.json:graph."


def agents_meant(given: str | None, command: str) -> list[str]:
    """A langgraph.json, or its folder, stands for all its graphs."""
    path = given or "."
    if os.path.isdir(path):
        if not os.path.isfile(manifest := os.path.normpath(os.path.join(path, MANIFEST))):
            raise BadUsage(f"There is no {manifest} to find the agent in. {_FORMS}{_guesses(Path(path), command)}")
        path = manifest
    if path.lower().endswith(".json"):
        try:
            graphs = graphs_of(read_manifest(path), os.path.dirname(path))
        except CannotLoad as error:
            raise BadUsage(error.cause) from None
        if not graphs:
            raise BadUsage(f"{path} lists no graphs. {_FORMS}")
        return [f"{path}:{name}" for name in graphs]
    if os.path.isfile(path) and len(found := _built_in(Path(path))) == 1:
        return found
    if not re.fullmatch(r".+:[^:/\\]+", path):
        cause = f"It is not clear what in {path} is the agent." if os.path.exists(path) else f"There is no file {path}."
        raise BadUsage(f"{cause} {_FORMS}{_guesses(Path(path), command)}")
    if (parts := split_reference(path)).names_a_file and not os.path.isfile(parts.where):
        raise BadUsage(f"There is no file {parts.where}.{_guesses(Path(), command)}")
    return [path]


def is_for_node(reference: str) -> bool:
    where, name = split_reference(reference)
    if where.lower().endswith(".json"):
        with suppress(CannotLoad):
            reference = graphs_of(read_manifest(where), os.path.dirname(where)).get(name, reference)
    return split_reference(reference).is_for_node


def _built_in(file: Path) -> list[str]:
    source = file.read_bytes() if os.path.isfile(file) and os.access(file, os.R_OK) else b""
    patterns = [_EXPORTED] if file.suffix in NODE_SUFFIXES else [_TOPMOST, _APP, _ASSIGNED, _FACTORY]
    names = dict.fromkeys(next(filter(None, (each.findall(source) for each in patterns)), ()))
    return [f"{file.as_posix()}:{name.decode()}" for name in names]


def _guesses(path: Path, command: str) -> str:
    nearby = (file for depth in range(3) for file in sorted(path.glob("[!._]*/" * depth + "*.*")))
    files = [
        path,
        *(each for each in nearby if each.suffix in (".py", *NODE_SUFFIXES) and "node_modules" not in each.parts),
    ]
    commands = [f"specrunner {command} {shell_word(each)}" for file in files for each in _built_in(file)]
    return "\n  ".join(["\nPerhaps:", *commands[:10]]) if commands else ""
