"""mutate, on prompts in user messages, settings, branches and guards."""

import os
import re
import textwrap

import yaml

from tests.authoring.test_mutate import unnoticed

GUARDED = "AGENTS/shapes/guarded.py"


def test_suggestions_can_be_pasted_beside_shared_responses_rows_and_own_checks(project):
    test = {
        "name": "answers",
        "cases": [{"text": "Where is it?"}, {"text": "When does it come?"}],
        "input": "{{ text }}",
        "responses": [{"when": {"node": "answer"}, "text": "Soon."}],
        "expect": {"sent": {"prompt": {"contains": "{{ text }}"}}},
    }
    shared = [{"when": {"node": "screen"}, "structured": {"mood": "calm"}}]
    spec = {"agent": f"{GUARDED}:desk", "responses": shared, "tests": [test]}
    project.write("a.yaml", yaml.safe_dump(spec))

    before = project.run("mutate", "a.yaml")
    (block,) = re.findall(r"(?m)^  Add this .* in place of its sent:\n((?:    .*\n)+)", before.out)
    test["expect"] |= yaml.safe_load(textwrap.dedent(block))
    project.write("a.yaml", yaml.safe_dump(spec))
    after = project.run("mutate", "a.yaml")

    assert {
        "the agent's own words in user messages in answer are lost",
        "temperature is not sent to the model in answer",
        "temperature is not sent to the model in screen",
    } < set(unnoticed(before))
    assert "{{ text }}" in block
    assert unnoticed(after) == ["the node screen is passed over", "the branch from screen to escalate is never taken"]


def test_a_branch_that_no_test_takes_gets_a_test(project):
    calm = {"name": "calm", "input": "Hi", "responses": [{"structured": {"mood": "calm"}}, "Hi."]}
    refused = {"name": "refused", "input": "My password", "expect": {"error": {"type": "ValueError"}}}
    spec = {"agent": f"{GUARDED}:desk", "tests": [calm | {"expect": {"answer": "Hi."}}, refused]}
    project.write("a.yaml", yaml.safe_dump(spec))

    before = project.run("mutate", "a.yaml")
    (block,) = re.findall(r"(?m)^  No test takes it. Add this .*:\n((?:    .*\n)+)", before.out)
    spec["tests"] += yaml.safe_load(textwrap.dedent(block))
    project.write("a.yaml", yaml.safe_dump(spec))

    assert [each for each in unnoticed(before) if "branch" in each or "passed over" in each] == [
        "the branch from screen to escalate is never taken"
    ]
    assert project.run("a.yaml").code == 0


def test_each_middleware_is_passed_over_by_itself_and_does_no_damage(project):
    project.env["SIGN_OF_A_REAL_RUN"] = sign = f"{project.folder}-ran"
    project.write(
        "a.yaml",
        f"""
        tests:
          - name: hides the address, and forbids
            agent: {GUARDED}:layered
            input: I am a@example.com
            responses: [{{tool_calls: [drop_table]}}, Sorry.]
            expect: {{executed: []}}
          - {{name: answers, agent: "{GUARDED}:risky", input: Hi, responses: [Hi.], expect: {{answer: Hi.}}}}
        """,
    )

    run = project.run("mutate", "a.yaml", "-v")

    assert "the middleware forbid is passed over, by" in run.out
    assert "the branch from screen to answer is never taken, by" in run.out
    assert "REDACTED_EMAIL" in run.out
    assert "PIIMiddleware[ip] is passed over\n  Every test runs the same without it." in run.out
    assert not os.path.exists(sign)
