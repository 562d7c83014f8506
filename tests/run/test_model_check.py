"""What stops a live run before it starts."""

import pytest

from tests.support.serving import KEYS, served

SPEC = """
tests:
  - {name: broken, agent: "broken.py:agent", live: true, input: Hi, expect: {model_calls: 1}}
  - {name: sound, agent: "sound.py:agent", live: true, input: Hi, expect: {model_calls: 1}}
"""


@pytest.mark.parametrize(
    ("source", "code", "sound"),
    [
        ("import os\nos.environ['WEATHER_API_KEY']", 1, "passed"),
        ("import os\nos.environ['MISTRAL_API_KEY']", 2, "skipped"),
        ("import langchain_groq", 2, "skipped"),
    ],
)
def test_only_a_model_that_cannot_be_used_stops_the_other_tests(tmp_path, source, code, sound):
    with served(tmp_path) as (project, _):
        project.write("broken.py", source)
        project.write("sound.py", "from langchain_openai import ChatOpenAI\nagent = ChatOpenAI(model='gpt-4o')")
        project.write("s.yaml", SPEC)

        run = project.run("s.yaml", "--live", env=KEYS)

    assert (run.code, run.statuses) == (code, {"broken": "error", "sound": sound}), run.out
