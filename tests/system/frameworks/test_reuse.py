"""A new worker costs several times as much as a test."""

import re

import pytest

from tests.system.frameworks.kinds import CHOSEN, FEATURES

AGENT = """
    import os
    from pydantic_ai import Agent

    def get_weather(city: str) -> str:
        print("pid", os.getpid())
        return "sunny"

    travel = Agent("openai:gpt-4o", tools=[get_weather])
"""


@pytest.mark.parametrize("sample", [each for each in CHOSEN if each.name == "pydantic_ai"], ids=str)
def test_a_provider_that_notes_its_event_loop_does_not_use_the_worker_up(project, sample):
    project.write("agent.py", AGENT)
    test = FEATURES["SCRIPTS"][0] | {"agent": "agent.py:travel", "repeat": 5, "expect": {"tool_messages": ["sunny"]}}
    project.write("s.yaml", sample.spec([test]).encode())

    run = project.run("s.yaml", "-j", 1)

    pids = [re.search(r"pid (\d+)", case.output)[1] for case in run.cases.values()]
    assert run.code == 0 and len(pids) == 5, run.out
    assert len(set(pids[1:])) == 1
