"""Runs the real command line, as a user would, and reads its JUnit report with an independent parser."""

import json
import os
import socket
import subprocess
import sys
import textwrap
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import junitparser
import pytest

from tests.support.warm_start import PATIENCE

ROOT = Path(__file__).parents[2]
AGENTS = ROOT / "tests" / "agents"
EXAMPLES = ROOT / "specs" / "agents"
COMMAND = [sys.executable, "-P", "-m", "specrunner"]
_SERVICE_ADDRESSES = (
    "OPENAI_BASE_URL",
    "ANTHROPIC_BASE_URL",
    "GOOGLE_GEMINI_BASE_URL",
    "AWS_ENDPOINT_URL",
    "OLLAMA_HOST",
    "LANGSMITH_ENDPOINT",
    "SERVICE_URL",
)
_KEPT = (
    *("PATH", "HOME", "LANG", "TMPDIR", "COVERAGE_PROCESS_CONFIG"),
    *("SYSTEMROOT", "TEMP", "TMP", "USERPROFILE", "COMSPEC", "PATHEXT", "WINEDLLOVERRIDES"),
)
# These act when an interpreter starts, or ask for workers that are new interpreters.
_NEED_A_COLD_START = ("PYTHON", "SPECRUNNER_START_METHOD")
_STATUSES = {junitparser.Failure: "failed", junitparser.Error: "error", junitparser.Skipped: "skipped"}


class _Testcase(junitparser.TestCase):
    file = junitparser.Attr()


@dataclass
class Case:
    status: str
    text: str
    output: str


@dataclass
class Finished:
    code: int
    out: str
    folder: Path

    @property
    def cases_by_file(self):
        """The testcases of the default JUnit report, by their spec's path and then by name."""
        files = {}
        for suite in junitparser.JUnitXml.fromfile(str(self.folder / "specrunner-results" / "junit.xml")):
            for case in suite:
                found = case.result[0] if case.result else None
                text = "" if found is None else found.text or ""
                cases = files.setdefault((self.folder / (_Testcase.fromelem(case).file or "")).resolve(), {})
                cases[case.name] = Case(_STATUSES.get(type(found), "passed"), text, case.system_out or "")
        return files

    @property
    def cases(self):
        return {name: case for cases in self.cases_by_file.values() for name, case in cases.items()}

    @property
    def statuses(self):
        return {name: case.status for name, case in self.cases.items()}


class Project:
    """A scratch folder. Every model and service address points at `address`, on loopback."""

    warm_start = None

    def __init__(self, folder, address):
        self.folder = folder
        self.env = {name: os.environ[name] for name in _KEPT if name in os.environ}
        self.env |= dict.fromkeys(_SERVICE_ADDRESSES, address) | {"AWS_EC2_METADATA_DISABLED": "true"}
        if sys.platform == "win32":
            # The tests read all output as UTF-8. The default for files stays that of Windows.
            self.env["PYTHONIOENCODING"] = "utf-8"

    def write(self, name, content):
        """`AGENTS` in text stands for the folder of the tests' agents, and `EXAMPLES` for that of the examples'."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            text = textwrap.dedent(content)
            content = text.replace("AGENTS", AGENTS.as_posix()).replace("EXAMPLES", EXAMPLES.as_posix()).encode()
        path.write_bytes(content)
        return path

    def start(self, *args, env=None):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        command = [*COMMAND, *map(str, args)]
        return subprocess.Popen(command, cwd=self.folder, env=self.env | (env or {}), encoding="utf-8", **pipes)

    def run(self, *args, env=None):
        env = self.env | (env or {})
        if self.warm_start and sys.platform == "linux" and not any(name.startswith(_NEED_A_COLD_START) for name in env):
            return self._finished(*self.warm_start.run(list(map(str, args)), self.folder, env))
        with self.start(*args, env=env) as process:
            return self.finish(process)

    def finish(self, process):
        try:
            out, _ = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
        return self._finished(process.returncode, out)

    def _finished(self, code, out):
        assert "This is a fault in specrunner" not in out, out
        return Finished(code, out, self.folder)

    def json(self, name):
        return json.loads((self.folder / name).read_bytes())


@contextmanager
def offline(folder):
    """A project whose service addresses all lead to a listener that must hear nothing."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield Project(folder, f"http://127.0.0.1:{listener.getsockname()[1]}")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
