import pytest


@pytest.mark.cold
def test_a_set_has_the_same_order_in_every_run(project):
    project.write("agent.py", "def agent(text):\n    return ' '.join({f'word{n}' for n in range(30)})\n")
    project.write("a.yaml", "agent: agent.py:agent\ntests: [{name: a, input: hi, expect: {snapshot: true}}]")

    assert project.run("a.yaml", "--update").code == 0
    assert project.run("a.yaml").code == 0
    assert project.run("a.yaml", env={"SPECRUNNER_START_METHOD": "spawn"}).code == 0
    assert project.run("a.yaml", env={"PYTHONHASHSEED": "random"}).statuses == {"a": "failed"}
