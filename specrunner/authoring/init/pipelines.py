"""CI pipelines that install a project as its team does, and specrunner beside it."""

import json
import os
import re
import sys
import tomllib
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import url2pathname

_TEMPLATES = Path(__file__).parent / "templates"
# Each server's template, and where its pipeline goes.
SERVERS = {
    "gitlab": ("gitlab.yml", ".gitlab-ci.yml"),
    "jenkins": ("Jenkinsfile", "Jenkinsfile"),
    "github": ("github.yml", ".github/workflows/specrunner.yml"),
}
_OLDEST = 11
_VARIABLE = "SPECRUNNER_SOURCE"
_NEW_VENV = "pythonVERSION -m venv --clear .venv"
_TOOL = "python3 -m venv .venv-tools && .venv-tools/bin/pip install -q"
_OWN_PACKAGES = {
    "uv": [f"{_TOOL} uv", ".venv-tools/bin/uv sync -q --frozen --python VERSION"],
    "Poetry": [f"{_TOOL} poetry", _NEW_VENV, 'VIRTUAL_ENV="$PWD/.venv" .venv-tools/bin/poetry install --no-root'],
    "requirements.txt": [_NEW_VENV, ".venv/bin/pip install -q -r requirements.txt"],
    "pip": [_NEW_VENV, ".venv/bin/pip install -q -e ."],
    "": [_NEW_VENV],
}


class Installation(NamedTuple):
    """What a pipeline needs to know of a project."""

    way: str
    """A key of _OWN_PACKAGES."""
    python: str
    source: str | None
    """Where pip finds specrunner, if that is known."""

    @classmethod
    def of(cls, folder: Path) -> "Installation":
        settings: dict[str, Any] = {}
        with suppress(ValueError):
            settings = tomllib.loads(_text_of(folder / "pyproject.toml"))
        ways = {
            "uv": (folder / "uv.lock").exists(),
            "Poetry": (folder / "poetry.lock").exists() or _at(settings, "tool", "poetry"),
            "requirements.txt": (folder / "requirements.txt").exists(),
            "pip": "project" in settings or (folder / "setup.py").exists(),
        }
        return cls(next(filter(ways.get, ways), ""), _python_of(folder, settings), _own_source(folder))

    def commands(self) -> list[str]:
        """With what is installed as its constraints, specrunner changes none of the agent's packages."""
        pip = ".venv-tools/bin/uv pip" if self.way == "uv" else ".venv/bin/pip"
        source = self.source or f'"${{{_VARIABLE}:?}}"'
        return [
            *_OWN_PACKAGES[self.way],
            f"{pip} list --format freeze --exclude-editable --exclude specrunner > .venv/installed.txt",
            f"{pip} install -q -c .venv/installed.txt {source}",
        ]

    def fill(self, template: str) -> str:
        text = (_TEMPLATES / template).read_text(encoding="utf-8")
        text = re.sub(r"(.*)INSTALL(.*\n)", lambda at: "".join(at[1] + each + at[2] for each in self.commands()), text)
        text = re.sub(rf"env:\n.*{_VARIABLE}.*\n *", "", text) if self.source else text
        return re.sub(r'(?<=python)VERSION|(?<=[:" ])VERSION', self.python, text)

    @property
    def summary(self) -> str:
        said = f"it installs the agent's packages with {self.way}, on Python {self.python}"
        said = said if self.way else "no requirements were found, so add a line that installs the agent's packages"
        return (
            said
            if self.source
            else f"{said}.\n  In your CI server, set the variable {_VARIABLE} to specrunner's git+URL"
        )


def _text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""


def _at(settings: Any, *keys: str) -> Any:
    for key in keys:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def _python_of(folder: Path, settings: dict[str, Any]) -> str:
    """The one that the project pins. Otherwise the one that is running, if the project surely allows it."""
    pinned = re.search(r"(?m)^[\w@-]*?3\.(\d+)", _text_of(folder / ".python-version"))
    wanted = str(
        _at(settings, "project", "requires-python") or _at(settings, "tool", "poetry", "dependencies", "python")
    )
    least = re.search(r"(?:^|[>^~]=?|==)\s*3\.(\d+)", wanted)
    limit = re.search(r"<\s*3\.(\d+)", wanted)
    is_exact = re.match(r"==|~3|~=\s*3\.\d+\.|3", wanted) or "<=" in wanted
    running = min(sys.version_info.minor, int(limit[1]) - 1 if limit else 99)
    minor = int(pinned[1]) if pinned else max(int(least[1]) if least else 0, 0 if is_exact else running)
    return f"3.{max(minor, _OLDEST)}"


def _own_source(folder: Path) -> str | None:
    """As it was installed here, if another machine can follow that. It never holds a password."""
    source = ""
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError):
        origin = json.loads(metadata.distribution("specrunner").read_text("direct_url.json") or "")
        url = urlsplit(origin["url"])
        if url.scheme == "file":
            path = Path(os.path.realpath(url2pathname(url.path)))
            source = f"./{path.relative_to(folder.resolve()).as_posix()}"
        elif "subdirectory" not in origin:
            source = re.sub(r"(?<=^http://)[^/]*@|(?<=^https://)[^/]*@", "", origin["url"])
            if kept := origin.get("vcs_info"):
                source = f"{kept['vcs']}+{source}@{kept['commit_id']}"
    # Anything else would need quotes, which differ between the shell, YAML and Groovy.
    return source if re.fullmatch(r"[\w@%+:./-]+", source) else None
