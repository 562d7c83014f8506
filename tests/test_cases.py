"""Each test in the specs under tests/cases is a test here. Its name starts with its outcome.

One that does not pass has, as its `description`, words that its explanation must contain: one phrase a line.
"""

from pathlib import Path
from typing import NamedTuple

import pytest
import yaml

from tests.support.project import ROOT

CASES = (ROOT / "tests" / "cases").resolve()
STATUSES = {"passes": "passed", "fails": "failed", "errors": "error", "skips": "skipped"}


class Declared(NamedTuple):
    path: Path
    name: str
    description: str

    def __str__(self):
        return f"{self.path.relative_to(CASES).as_posix()}: {self.name}"

    def covers(self, name):
        """A test with rows, a matrix or repeats comes out as several."""
        return name == self.name or name.startswith(f"{self.name} [")


def declared_in(path):
    for document in yaml.load_all(path.read_bytes(), yaml.CBaseLoader):
        for test in document["tests"]:
            yield Declared(path, test["name"], test.get("description", ""))


DECLARED = [each for path in sorted(CASES.rglob("[!_]*.yaml")) for each in declared_in(path)]


@pytest.fixture(scope="module")
def results(request, shared_project):
    """One run, of the files that hold the selected tests."""
    selected = [item.callspec.params["declared"] for item in request.session.items if item.module is request.module]
    run = shared_project.run(*sorted({each.path for each in selected}))

    assert run.code in (0, 1), run.out
    found = run.cases_by_file
    for path, cases in found.items():
        declared = [each for each in DECLARED if each.path == path]
        assert [name for name in cases if not any(each.covers(name) for each in declared)] == []
    return found


@pytest.mark.parametrize("declared", DECLARED, ids=str)
def test_case(results, declared):
    cases = {name: case for name, case in results[declared.path].items() if declared.covers(name)}

    assert cases
    for name, case in cases.items():
        assert case.status == STATUSES[name.partition(":")[0]], f"{name}\n{case.text}\n{case.output}"
        if case.status != "passed":
            assert declared.description, f"{name} does not say what its explanation must contain"
            said = "\n".join(line for line in case.text.splitlines() if not line.partition(" | ")[0].isdigit())
            for phrase in declared.description.splitlines():
                assert phrase in said.replace(name, ""), f"{name}\n{case.text}"
