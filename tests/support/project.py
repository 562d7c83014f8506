"""Runs the real command line, as a user would, and reads its JUnit report with an independent parser."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import junitparser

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
_KEPT = ("PATH", "HOME", "LANG", "TMPDIR", "SYSTEMROOT", "TEMP")
_STATUSES = {junitparser.Failure: "failed", junitparser.Error: "error", junitparser.Skipped: "skipped"}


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
    def cases(self):
        """The testcases of the default JUnit report, by name."""
        cases = {}
        for suite in junitparser.JUnitXml.fromfile(str(self.folder / "specrunner-results" / "junit.xml")):
            for case in suite:
                found = case.result[0] if case.result else None
                text = "" if found is None else found.text or ""
                cases[case.name] = Case(_STATUSES.get(type(found), "passed"), text, case.system_out or "")
        return cases

    @property
    def statuses(self):
        return {name: case.status for name, case in self.cases.items()}


class Project:
    """A scratch folder. Every model and service address points at `address`, on loopback."""

    def __init__(self, folder, address):
        self.folder = folder
        self.env = {name: os.environ[name] for name in _KEPT if name in os.environ}
        self.env |= dict.fromkeys(_SERVICE_ADDRESSES, address) | {"AWS_EC2_METADATA_DISABLED": "true"}

    def write(self, name, content):
        """`AGENTS` in text stands for the folder of the tests' agents, and `EXAMPLES` for that of the examples'."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = (
                textwrap.dedent(content).replace("AGENTS", str(AGENTS)).replace("EXAMPLES", str(EXAMPLES)).encode()
            )
        path.write_bytes(content)
        return path

    def start(self, *args, env=None):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        command = [*COMMAND, *map(str, args)]
        return subprocess.Popen(command, cwd=self.folder, env=self.env | (env or {}), encoding="utf-8", **pipes)

    def run(self, *args, env=None):
        with self.start(*args, env=env) as process:
            return self.finish(process)

    def finish(self, process):
        try:
            out, _ = process.communicate(timeout=600)
        finally:
            process.kill()
        assert "This is a fault in specrunner" not in out, out
        return Finished(process.returncode, out, self.folder)

    def json(self, name):
        return json.loads((self.folder / name).read_bytes())
