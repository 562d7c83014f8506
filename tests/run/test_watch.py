"""--watch reruns what a save affects, and never runs old code."""

import os
import re
import signal
import threading

import pytest

from tests.support.systems import IS_WINDOWS, START_METHODS

AGENT = """
from pathlib import Path
from words import GREETING

def answer(text):
    return GREETING + Path("prompt.txt").read_text() + text
"""
SPEC = "agent: ../{0}.py:answer\ntests: [{{name: {0}, {1} expect: {{answer: {2}}}}}]"


@START_METHODS
def test_watch_follows_specs_data_and_code(project, start):
    project.write("greeter.py", AGENT)
    words = project.write("words.py", "GREETING = 'Hi'")
    project.write("prompt.txt", ",")
    project.write("echo.py", "def answer(text): return text")
    project.write("specs/greeter.yaml", SPEC.format("greeter", "input: you,", "'Hi,you'"))
    project.write("specs/echo.yaml", SPEC.format("echo", "cases: _rows.csv, input: '{{ say }}',", "one"))
    project.write("specs/_rows.csv", "say\none\n")
    assert project.run("specs").code == 0  # leaves bytecode behind

    with project.start("specs", "--watch", "-v", env=start) as watching:
        # Ends the test, by ending the output, if a save is never noticed.
        (limit := threading.Timer(300, watching.kill)).start()

        def next_round():
            lines = iter(watching.stdout.readline, "Watching for changes. Ctrl-C stops.\n")
            shown = "".join(line or pytest.fail("the watch ended") for line in lines)
            return set(re.findall(r"^([A-Z]+) specs/(\S+?)\.yaml", shown, re.MULTILINE))

        def after(name, content):
            # As editors save: in one step, by a rename.
            project.write("saving.tmp", content).replace(project.folder / name)
            return next_round()

        try:
            assert next_round() == {("PASSED", "greeter"), ("PASSED", "echo")}
            assert after("specs/_rows.csv", "say\ntwo\n") == {("FAILED", "echo")}
            assert after("specs/echo.yaml", "tests: [") == {("INVALID", "echo")}
            assert after("specs/echo.yaml", SPEC.format("echo", "input: one,", "one")) == {("PASSED", "echo")}

            # The same size and the same second, for which Python would trust its bytecode.
            saved = project.write("saving.tmp", "GREETING = 'Yo'")
            os.utime(saved, ns=(0, words.stat().st_mtime_ns + 1000))
            saved.replace(words)
            assert next_round() == {("FAILED", "greeter")}

            assert after("words.py", "GREETING = (") == {("ERROR", "greeter")}
            assert after("words.py", "GREETING = 'Hi'") == {("PASSED", "greeter")}
            assert after("prompt.txt", ";") == {("FAILED", "greeter")}
            assert after("specs/new.yaml", SPEC.format("later", "input: one,", "one")) == {("ERROR", "new")}
            assert after("later.py", "def answer(text): return text") == {("PASSED", "new")}
            everything = {("SKIPPED", name) for name in ("greeter", "echo", "new")}
            assert after("specs/specrunner.yaml", "skip: for now") == everything
            if not IS_WINDOWS:
                watching.send_signal(signal.SIGINT)
                assert project.finish(watching).code == 130
        finally:
            limit.cancel()
            watching.kill()
