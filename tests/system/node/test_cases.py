"""Each test in project/cases is a test here, by the convention of tests/test_cases.py."""

import pytest

from tests import test_cases
from tests.system.node.conftest import SAMPLE

FILES = sorted(set(SAMPLE.glob("cases/*.yaml")) - {SAMPLE / "cases" / "specrunner.yaml"})
DECLARED = [each for path in FILES for each in test_cases.declared_in(path)]


@pytest.fixture(scope="module")
def results(request, fill, shared_project):
    """One run, of the files that hold the selected tests."""
    params = (item.callspec.params for item in request.session.items if item.originalname == "test_case")
    names = sorted({each["declared"].path.name for each in params if each["declared"] in DECLARED})
    run = fill(shared_project).run(*(f"cases/{name}" for name in names))

    assert run.code in (0, 1), run.out
    assert (shared_project.folder / "data" / "log.txt").read_text() == "first\n"
    assert not list((shared_project.folder / "home").iterdir())
    return {SAMPLE / "cases" / path.name: cases for path, cases in run.cases_by_file.items()}


@pytest.mark.parametrize("declared", DECLARED, ids=lambda each: f"{each.path.name}: {each.name}")
def test_case(results, declared):
    test_cases.test_case(results, declared)
