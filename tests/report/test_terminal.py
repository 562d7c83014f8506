"""What a person reads when a test fails."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

from wcwidth import wcswidth

from tests.support.project import COMMAND

FAILING = """\
    agent: EXAMPLES/weather.py:build
    tests:
      - name: Weather and population
        input: Weather and population of Jeju?
        responses:
          - tool_calls: [{name: get_weather, args: {city: Jeju}}]
          - Rain, 21C, and 670,000 people.
        expect:
          trajectory: [get_weather, get_population]
"""


def answers(*pairs):
    tests = [
        {"name": f"t{number}", "input": "hi", "responses": [said], "expect": {"answer": wanted}}
        for number, (said, wanted) in enumerate(pairs)
    ]
    return json.dumps({"agent": "EXAMPLES/weather.py:build", "tests": tests}, indent=1, ensure_ascii=False)


def test_a_failure_reads_cause_first(project):
    project.write("specs/city.yaml", FAILING)

    run = project.run("specs/")

    explanation = """\
trajectory: get_population was never called
specs/city.yaml:9:33
9 |       trajectory: [get_weather, get_population]
  |                                 ^^^^^^^^^^^^^^
expected  get_weather, get_population (strict)
actual    get_weather

1 user       Weather and population of Jeju?
2 assistant  get_weather(city="Jeju")
3 tool       Jeju: rain, 21C
4 assistant  Rain, 21C, and 670,000 people.

repeat with: specrunner "specs/city.yaml::Weather and population\""""
    indented = "\n".join(f"  {line}" if line else "" for line in explanation.split("\n"))
    assert run.out.startswith(
        f"F 1/1\n\nFAILED specs/city.yaml::Weather and population\n\n{indented}\n\nThe run failed.\n1 failed in "
    )
    assert run.cases["Weather and population"].text == explanation


def test_carets_line_up_under_wide_text(project):
    project.write(
        "s.yaml",
        """
        agent: EXAMPLES/weather.py:build
        tests:
          - {name: 서울 날씨 🌧, input: 날씨?, responses: [맑음], expect: {answer: {contains: [맑음, 흐림]}}}
        """,
    )

    code, carets = (line for line in project.run("s.yaml").out.splitlines() if " | " in line)

    assert carets.index("^") == wcswidth(code[: code.index("흐림")])
    assert carets.count("^") == 4


def test_long_values_are_diffed_and_invisible_characters_named(project):
    lines = [f"Line {number} of a long answer." for number in range(40)]
    changed = [*lines[:20], "Something else.", *lines[21:]]
    long_line = "word " * 5000
    pairs = [
        ("\n".join(changed), "\n".join(lines)),
        (f"{long_line}left {long_line}", f"{long_line}right {long_line}"),
        ("It’s 23\u00a0degrees\u200b", "It's 23 degrees"),
    ]
    project.write("s.yaml", answers(*pairs))

    by_line, by_word, invisible = (case.text for case in project.run("s.yaml").cases.values())

    assert "- Line 20 of a long answer.\n+ Something else.\n" in by_line
    assert "Line 10 " not in by_line.partition("- expected, + actual")[2].partition("1 user")[0]
    assert "word right word" in by_word and "word left word" in by_word and len(by_word) < 2000
    for name in ("U+00A0 (no-break space)", "U+2019 (right single quotation mark)", "<U+200B>"):
        assert name in invisible


def test_the_printed_command_repeats_that_test_whatever_its_name(project):
    names = ['Says "$HOME" `id` !!', "It's 50% \\ done::twice", "Two\nlines\x1b[2J"]
    tests = [{"name": name, "input": "hi", "responses": ["no"], "expect": {"answer": "yes"}} for name in names]
    project.write("my specs/-s.yaml", json.dumps({"agent": "EXAMPLES/weather.py:build", "tests": tests}))
    run = project.run("my specs")
    commands = [line.removeprefix("  repeat with: ") for line in run.out.splitlines() if "repeat with" in line]
    listing = f'specrunner() {{ {" ".join(COMMAND)} list "$@"; }}; '

    listed = [
        subprocess.run(["bash", "-c", listing + each], cwd=project.folder, capture_output=True, text=True).stdout
        for each in commands
    ]

    assert "\x1b" not in run.out
    assert listed == [f"my specs/-s.yaml::{name}\n" for name in [*names[:2], "Two\\nlines<U+001B>[2J"]]


def on_a_terminal(project, env):
    ours, theirs = pty.openpty()
    with subprocess.Popen([*COMMAND, "validate", "s.yaml"], cwd=project.folder, env=project.env | env, stdout=theirs):
        os.close(theirs)
        shown = b""
        with suppress(OSError), open(ours, "rb", 0) as screen:
            while piece := screen.read(4096):
                shown += piece
    return shown.decode()


def test_colour_is_for_terminals_that_want_it(project):
    project.write("s.yaml", FAILING.replace("trajectory", "trajectroy"))

    assert "\x1b[" in on_a_terminal(project, {})
    for shown in (on_a_terminal(project, {"NO_COLOR": "1"}), project.run("validate", "s.yaml").out):
        assert "trajectroy" in shown and "\x1b" not in shown


def test_a_closed_pipe_or_a_narrow_encoding_does_not_cost_the_report(project):
    project.write("s.yaml", answers(("맑음", "흐림")))
    with project.start("s.yaml") as process:
        process.stdout.close()
    assert process.returncode == 1
    assert "맑음" in (project.folder / "specrunner-results/junit.xml").read_text()

    run = project.run("s.yaml", env={"PYTHONIOENCODING": "ascii"})

    assert (run.code, run.statuses) == (1, {"t0": "failed"})


def test_light_commands_import_neither_langchain_nor_the_agent(project):
    project.write("specs/s.yaml", FAILING)
    for command in (["--help"], ["validate"], ["list"], ["schema"]):
        arguments = [sys.executable, "-X", "importtime", *COMMAND[1:], *command]
        done = subprocess.run(arguments, cwd=project.folder, capture_output=True, text=True, check=True)
        assert "click" in done.stderr and "langchain" not in done.stderr and "weather" not in done.stderr
