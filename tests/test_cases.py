"""Runs each spec under tests/cases. A test's name starts with its outcome.

One that does not pass has, as its `description`, words that its explanation must contain: one phrase a line.
"""

import pytest
import yaml

from tests.support.project import ROOT

CASES = ROOT / "tests" / "cases"
STATUSES = {"passes": "passed", "fails": "failed", "errors": "error", "skips": "skipped"}


@pytest.mark.parametrize("path", sorted(CASES.rglob("[!_]*.yaml")), ids=lambda path: str(path.relative_to(CASES)))
def test_case_file_behaves_as_declared(project, path):
    documents = yaml.load_all(path.read_bytes(), yaml.CBaseLoader)
    declared = {test["name"]: test.get("description", "") for document in documents for test in document["tests"]}

    run = project.run(path)

    assert run.code in (0, 1), run.out
    cases = run.cases
    assert {name.partition(" [")[0] for name in cases} >= {name.partition(" [")[0] for name in declared}
    for name, case in cases.items():
        assert case.status == STATUSES[name.partition(":")[0]], f"{name}\n{case.text}\n{case.output}"
        if case.status != "passed":
            phrases = declared.get(name) or declared[name.partition(" [")[0]]
            assert phrases, f"{name} does not say what its explanation must contain"
            said = "\n".join(line for line in case.text.splitlines() if not line.partition(" | ")[0].isdigit())
            for phrase in phrases.splitlines():
                assert phrase in said.replace(name, ""), f"{name}\n{case.text}"
