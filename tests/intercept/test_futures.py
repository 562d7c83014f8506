"""Following futures must not show."""

import json
import subprocess
import sys

from tests.support.project import AGENTS


def test_the_agent_sees_the_futures_of_plain_asyncio(project):
    plain = subprocess.run([sys.executable, "-P", AGENTS / "futures.py"], capture_output=True, text=True, check=True)
    test = {"name": "same", "input": "look", "expect": {"answer": {"equals": plain.stdout.strip()}}}
    project.write("spec.yaml", json.dumps({"agent": "AGENTS/futures.py:agent", "tests": [test]}))

    run = project.run("spec.yaml")

    assert run.statuses == {"same": "passed"}, run.out
