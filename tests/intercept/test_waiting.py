"""A test that has failed, and whose agent then waits for ever."""

import pytest

SPEC = """
    agent: AGENTS/handing_over.py:agent
    tests:
      - {name: hangs, input: %s, responses: [], timeout: %s, expect: {answer: Meow}}
"""


@pytest.mark.parametrize(
    ("way", "cause"),
    [
        ("joins_a_queue", "the script ran out"),
        ("joins_an_async_queue", "the script ran out"),
        ("asks_again_and_again", "the script ran out"),
        ("loses_its_worker", "background work raised ValueError"),
    ],
)
def test_it_ends_without_its_timeout(project, way, cause):
    project.write("spec.yaml", SPEC % (way, 3600))

    case = project.run("spec.yaml").cases["hangs"]

    assert case.status == "failed" and cause in case.text and "StopTest" not in case.output


def test_one_that_runs_out_of_time_reports_its_fault(project):
    project.write("spec.yaml", SPEC % ("spins", 2))

    case = project.run("spec.yaml").cases["hangs"]

    assert case.status == "failed" and "the script ran out" in case.text and "raise timeout" not in case.text
