"""Wires `init` to the runner, the files and the terminal."""

import os
from contextlib import suppress

from specrunner.authoring import new_project
from specrunner.authoring.starter import SCHEMA_FILE, Starter, make_starter
from specrunner.authoring.survey import survey
from specrunner.cli.authoring import Authoring
from specrunner.cli.options import Refusal, refusing
from specrunner.exit_codes import FAILED, PASSED
from specrunner.phrasing import counted, listed, shell_word
from specrunner.spec.schema import published

_FOLDER = "specs"


class Starting(Authoring):
    def work(self) -> int:
        with refusing(new_project.NoAgent):
            agents = new_project.agents_meant(self.given["agent"], "init")
        is_new = not os.path.lexists(_FOLDER)
        try:
            os.makedirs(_FOLDER, exist_ok=True)
            return self._write_all(agents)
        except OSError as error:
            raise Refusal(f"{error.filename} cannot be written: {error.strerror}.") from None
        finally:
            with suppress(OSError):
                if is_new:
                    os.rmdir(_FOLDER)

    def _write_all(self, agents: list[str]) -> int:
        without = [agent for agent in agents if not self._start(agent)]
        if without == agents:
            self.say("Nothing was written. Mend the cause and try again, or write a first spec by hand.")
            return FAILED
        self._create(f"{_FOLDER}/{SCHEMA_FILE}", published("spec").read_bytes(), "for completion in editors")
        if self.given["ci"]:
            self._create(
                *new_project.pipeline(self.given["ci"]), "it needs specrunner in requirements.txt, by path or git URL"
            )
        if without:
            self.say(f"\nNo spec was written for {listed(without)}. The causes are above.")
        self.say(
            f"\nRun the tests:          specrunner {_FOLDER}/\nSee what they'd miss:   specrunner mutate {_FOLDER}/"
        )
        return PASSED

    def _start(self, agent: str) -> bool:
        """Whether the agent has a spec afterwards."""
        path = new_project.spec_path(agent, _FOLDER)
        if os.path.lexists(path):
            self.say(f"Kept {path}, which is already there.")
            return True
        found = survey(self.runner, agent, with_tools=True)
        starter = make_starter(self.runner, agent, found, os.path.abspath(_FOLDER))
        if not starter.tests:
            self.say(f"No passing test could be made for {agent}:\n")
            self.show_fault(next(iter(starter.left_out.values())))
            if found.outline:
                self.say(f"To see its tools and input, run: specrunner inspect {shell_word(agent)}\n")
            return False
        self._create(
            path, starter.text.encode(errors="replace"), f"{counted(len(starter.tests), 'passing test')} of {agent}"
        )
        self._name_gaps(starter, [tool.name for tool in found.outline.tools] if found.outline else [])
        return True

    def _name_gaps(self, starter: Starter, tools: list[str]) -> None:
        for name, fault in starter.left_out.items():
            self.say(f'  Left out "{name}": {fault.cause.partition(chr(10))[0][:300]}')
        if untested := [name for name in tools if name not in starter.tools_used]:
            self.say(f"  No test uses {listed(untested)}.")

    def _create(self, path: str, content: bytes, about: str) -> None:
        is_written = new_project.create(path, content)
        self.say(f"Wrote {path}: {about}." if is_written else f"Kept {path}, which is already there.")
