"""Which agents a command means, and the files that init adds to their project."""

import json
import os
import re
from itertools import count
from pathlib import Path

from specrunner.phrasing import shell_word
from specrunner.source import Problem, read_text

PIPELINES = {
    "gitlab": ("gitlab.yml", ".gitlab-ci.yml"),
    "jenkins": ("Jenkinsfile", "Jenkinsfile"),
    "github": ("github.yml", ".github/workflows/specrunner.yml"),
}
_MANIFEST = "langgraph.json"
_ASSIGNED = re.compile(
    rb"(?m)^(?=(?:\w*agent|\w*graph|chain)\b|.* = (?:(?!re\.)\S+\.compile|create_\w*agent)\()(\w+)(?::[^=\n]+)? = "
)
_FACTORY = re.compile(rb"(?m)^(?:async )?def ((?:build|make|create|get)_(?:\w*agent|\w*graph))\(")
_FORMS = "Name it as path/to/file.py:name, package.module:name or langgraph.json:graph."


class NoAgent(Exception):
    """It is not clear which agent is meant."""


def agents_meant(given: str | None, command: str) -> list[str]:
    """A langgraph.json, or its folder, stands for all its graphs."""
    path = given or "."
    if os.path.isdir(path):
        if not os.path.isfile(manifest := os.path.normpath(os.path.join(path, _MANIFEST))):
            raise NoAgent(f"There is no {manifest} to find the agent in. {_FORMS}{_guesses(Path(path), command)}")
        path = manifest
    if path.lower().endswith(".json"):
        return [f"{path}:{name}" for name in _graphs_in(path)]
    if os.path.isfile(path) and len(found := _built_in(Path(path))) == 1:
        return found
    if not re.fullmatch(r".+:[^:/\\]+", path):
        problem = (
            f"It is not clear what in {path} is the agent." if os.path.exists(path) else f"There is no file {path}."
        )
        raise NoAgent(f"{problem} {_FORMS}{_guesses(Path(path), command)}")
    if (file := path.rpartition(":")[0]).lower().endswith((".py", ".json")) and not os.path.isfile(file):
        raise NoAgent(f"There is no file {file}.{_guesses(Path(), command)}")
    return [path]


def _graphs_in(path: str) -> list[str]:
    try:
        manifest = json.loads(read_text(path, 1))
    except (ValueError, Problem) as error:
        raise NoAgent(f"{path} cannot be read as JSON: {error}") from None
    if not (isinstance(manifest, dict) and isinstance(graphs := manifest.get("graphs"), dict) and graphs):
        raise NoAgent(f"{path} lists no graphs. {_FORMS}")
    return list(graphs)


def _built_in(file: Path) -> list[str]:
    source = file.read_bytes() if os.path.isfile(file) and os.access(file, os.R_OK) else b""
    names = dict.fromkeys(_ASSIGNED.findall(source) or _FACTORY.findall(source))
    return [f"{file.as_posix()}:{name.decode()}" for name in names]


def _guesses(path: Path, command: str) -> str:
    files = [path, *(file for depth in range(3) for file in sorted(path.glob("[!._]*/" * depth + "*.py")))]
    commands = [f"specrunner {command} {shell_word(each)}" for file in files for each in _built_in(file)]
    return "\n  ".join(["\nPerhaps:", *commands[:10]]) if commands else ""


def spec_path(reference: str, folder: str) -> str:
    """A free name in the folder, or the file of that name that already tests this agent."""
    where, _, name = reference.rpartition(":")
    is_telling = where.lower().endswith(".json") or name not in ("agent", "graph", "app", "chain", "build")
    module = Path(where).stem if where.lower().endswith(".py") else where.rpartition(".")[2]
    stem = re.sub(r"[^\w-]+", "_", name if is_telling else module).strip("_-")
    stem = stem if stem.lower() not in ("", "specrunner") else "agent"
    names_it = re.compile(
        rf"""(?m)^agent: .*{re.escape(f"{Path(where).parts[-1] if where else ''}:{name}")}["']?\s*$"""
    )
    paths = (os.path.join(folder, f"{stem}{f'-{number}' * (number > 1)}.yaml") for number in count(1))
    return next(path for path in paths if not os.path.lexists(path) or names_it.search(_text_of(path)))


def _text_of(path: str) -> str:
    try:
        return read_text(path, 10)
    except Problem:
        return ""


def pipeline(kind: str) -> tuple[str, bytes]:
    """Where the file goes, and what is in it."""
    recipe, path = PIPELINES[kind]
    return path, (Path(__file__).parent / "pipelines" / recipe).read_bytes()


def create(path: str, content: bytes) -> bool:
    """Write a file unless something has its name."""
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    try:
        with open(path, "xb") as file:
            file.write(content)
    except FileExistsError:
        return False
    return True
