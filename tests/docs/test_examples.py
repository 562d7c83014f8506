"""The examples in specs/."""

import pytest

from tests.support.project import ROOT


@pytest.mark.cold
def test_the_examples_pass(project):
    run = project.run(ROOT / "specs")

    assert run.code == 0, run.out
    assert set(run.statuses.values()) == {"passed"}


def test_the_examples_notice_every_break(project):
    run = project.run("mutate", ROOT / "specs", "--min-score", "100%")

    assert run.code == 0, run.out
