"""What `init` does."""

import os
from contextlib import suppress
from pathlib import Path

from specrunner.authoring.discover.agents import agents_meant
from specrunner.authoring.discover.survey import Survey
from specrunner.authoring.init import files
from specrunner.authoring.init.pipelines import SERVERS, Installation
from specrunner.authoring.init.starter import SCHEMA_FILE, make_starter
from specrunner.exit_codes import FAILED, PASSED
from specrunner.phrasing import counted, listed, shell_word
from specrunner.report.terminal import Terminal
from specrunner.run.runner import Runner
from specrunner.spec.schema import published
from specrunner.usage import BadUsage

_FOLDER = "specs"


def init(runner: Runner, named: str | None, ci: str | None) -> int:
    agents = agents_meant(named, "init")
    is_new = not os.path.lexists(_FOLDER)
    try:
        os.makedirs(_FOLDER, exist_ok=True)
        return _write_all(runner, Terminal(), agents, ci)
    except OSError as error:
        raise BadUsage(f"{error.filename} cannot be written: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            if is_new:
                os.rmdir(_FOLDER)


def _write_all(runner: Runner, terminal: Terminal, agents: list[str], ci: str | None) -> int:
    without = [agent for agent in agents if not _write_spec(runner, terminal, agent)]
    if without == agents:
        terminal.say("Nothing was written. Mend the cause and try again, or write a first spec by hand.")
        return FAILED
    _create(terminal, f"{_FOLDER}/{SCHEMA_FILE}", published("spec").read_bytes(), "for completion in editors")
    if ci:
        (template, path), installation = SERVERS[ci], Installation.of(Path())
        _create(terminal, path, installation.fill(template).encode(), installation.summary)
    if without:
        terminal.say(f"\nNo spec was written for {listed(without)}. The causes are above.")
    terminal.say(f"\nRun the tests:          specrunner {_FOLDER}/")
    terminal.say(f"See what they'd miss:   specrunner mutate {_FOLDER}/")
    return PASSED


def _write_spec(runner: Runner, terminal: Terminal, agent: str) -> bool:
    """Whether the agent has a spec afterwards."""
    path = files.spec_path(agent, _FOLDER)
    if os.path.lexists(path):
        terminal.say(f"Kept {path}, which is already there.")
        return True
    found = Survey(runner, agent, with_tools=True)
    starter = make_starter(runner, agent, found, os.path.abspath(_FOLDER))
    if not starter.tests:
        terminal.say(f"No passing test could be made for {agent}:\n")
        terminal.trial_fault(next(iter(starter.left_out.values())))
        if found.outline:
            terminal.say(f"To see its tools and input, run: specrunner inspect {shell_word(agent)}\n")
        return False
    _create(terminal, path, starter.text.encode(), f"{counted(len(starter.tests), 'passing test')} of {agent}")
    for name, fault in starter.left_out.items():
        first_line = fault.cause.partition("\n")[0]
        terminal.say(f'  Left out "{name}": {first_line[:300]}')
    if untested := [name for name in found.tool_names if name not in starter.tools_used]:
        terminal.say(f"  No test uses {listed(untested)}.")
    return True


def _create(terminal: Terminal, path: str, content: bytes, about: str) -> None:
    is_written = files.create(path, content)
    terminal.say(f"Wrote {path}: {about}." if is_written else f"Kept {path}, which is already there.")
