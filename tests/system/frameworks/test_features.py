"""Holds every adapter to what it declares."""

import pytest

from tests.support.project import offline
from tests.system.frameworks.kinds import ALL, CHOSEN
from tests.system.frameworks.table import KINDS, PAGE, page
from tests.test_cases import STATUSES


@pytest.fixture(scope="module")
def cases_of(tmp_path_factory):
    """One run for a kind."""
    found = {}

    def run(sample):
        if sample.name not in found:
            found[sample.name] = {}
            with offline(tmp_path_factory.mktemp(sample.name)) as project:
                sample.copy_to(project)
                project.write("features.yaml", sample.spec(list(sample.tests())).encode())
                finished = project.run("features.yaml")
            assert finished.code == 1, finished.out
            found[sample.name] = finished.cases
        return found[sample.name]

    return run


CASES = [pytest.param(s, test["name"], marks=pytest.mark.xdist_group(s.name)) for s in CHOSEN for test in s.tests()]


@pytest.mark.parametrize(("sample", "name"), CASES, ids=str)
def test_outcome(cases_of, sample, name):
    cases = [case for each, case in cases_of(sample).items() if each == name or each.startswith(f"{name} [")]

    assert cases
    for case in cases:
        assert case.status == STATUSES[name.partition(":")[0]], f"{case.text}\n{case.output}"
        assert "does not load" not in case.text


def test_every_declared_kind_has_agents_here():
    assert {each.about["kind"] for each in ALL} == KINDS.keys()


def test_the_table_in_the_manual_is_current():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run: python -m tests.system.frameworks.table"
