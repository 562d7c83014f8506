"""All that the other tests of isolation show with fork, where a worker undoes changes or imports the agent again."""

import pytest

from tests.worker import test_isolation, test_shared_settings

# What cannot be put back in place, so that the user's code is imported again for each test.
UNSEEN = "unseen = (_ for _ in ())\n"


@pytest.mark.parametrize("first_line", ["", UNSEEN], ids=["put back", "imported again"])
@pytest.mark.parametrize("tests", [test_isolation, test_shared_settings], ids=["state", "settings"])
def test_no_test_sees_what_an_earlier_one_did(project, tests, first_line):
    tests.write(project)
    for agent in project.folder.glob("agent*.py"):
        agent.write_text(first_line + agent.read_text())

    run = project.run("s.yaml", "-j1", env={"SPECRUNNER_START_METHOD": "spawn"})

    assert len(run.cases) == 3 * len(list(project.folder.glob("agent*.py")))
    assert {name: case.text for name, case in run.cases.items() if case.status != "passed"} == {}
