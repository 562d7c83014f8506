"""Settings that only some agents can take."""

AGENT = "def agent(text):\n    return text\n"


def test_the_context_of_a_project_may_go_unused(project):
    project.write("agent.py", AGENT)
    project.write("specrunner.yaml", "context: {user: u1}")
    project.write("a.yaml", "{agent: agent.py:agent, tests: [{name: a, input: Hi, expect: {answer: Hi}}]}")

    assert project.run("a.yaml").code == 0


def test_only_an_object_has_methods_to_call(project):
    project.write("agent.py", AGENT)
    project.write("a.yaml", "{agent: agent.py:agent, tests: [{name: a, turns: [{call: ask}], expect: {answer: Hi}}]}")

    assert "call is for an agent with build" in project.run("a.yaml").out
