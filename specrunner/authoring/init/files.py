"""The files that init adds to a project."""

import os
import re
from itertools import chain, count
from pathlib import Path

from specrunner.load.references import split_reference
from specrunner.source import Problem, read_text

PIPELINES = {
    "gitlab": ("gitlab.yml", ".gitlab-ci.yml"),
    "jenkins": ("Jenkinsfile", "Jenkinsfile"),
    "github": ("github.yml", ".github/workflows/specrunner.yml"),
}


def spec_path(reference: str, folder: str) -> str:
    """A free name in the folder, or the file of that name that already tests this agent."""
    where, name = split_reference(reference)
    is_telling = where.lower().endswith(".json") or name not in ("agent", "graph", "app", "chain", "build")
    module = Path(where).stem if where.lower().endswith(".py") else where.rpartition(".")[2]
    stem = re.sub(r"[^\w-]+", "_", name if is_telling else module).strip("_-")
    stem = stem if stem.lower() not in ("", "specrunner") else "agent"
    ending = re.escape(f"{Path(where).name}:{name}")
    names_it = re.compile(rf"""(?m)^agent: .*{ending}["']?\s*$""")
    stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
    paths = (os.path.join(folder, f"{each}.yaml") for each in stems)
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
