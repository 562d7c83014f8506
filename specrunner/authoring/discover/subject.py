"""The agent that trial runs are about, with what specrunner.yaml sets for it."""

import os
import re
from dataclasses import dataclass
from typing import Any

from specrunner.authoring.discover.agents import agents_meant
from specrunner.load.loader import Loader
from specrunner.load.objects import is_object
from specrunner.load.references import absolute_reference, shown_reference, split_reference
from specrunner.load.test import Test
from specrunner.load.yaml_reader import read_inline
from specrunner.load.yaml_writer import spec_text
from specrunner.matchers.values import settle
from specrunner.result import Result
from specrunner.source import Problem, read_text
from specrunner.spec.test import Plan
from specrunner.usage import BadUsage

FOLDER = "specs"
_ONE_TEST = [{"name": "Trial", "input": "Hello", "expect": {"snapshot": True}}]


class InvalidProject(Exception):
    """specrunner.yaml cannot be used."""

    def __init__(self, result: Result) -> None:
        self.result = result


@dataclass(frozen=True)
class Subject:
    """An agent, named as from the working folder."""

    name: str
    shared: Plan
    """What a test of it inherits."""
    is_the_projects: bool
    """Whether specrunner.yaml names it."""

    def setting(self, app: dict[str, Any]) -> dict[str, Any]:
        """How a spec names it. `app` is the rest of the mapping for a web app."""
        if self.is_the_projects:
            return {"agent": app} if app else {}
        reference = from_specs(self.name)
        if method := re.fullmatch(r"(.+:[A-Z]\w*)\.(\w+)", reference):
            return {"agent": {"build": method[1], "call": method[2]}}
        return {"agent": {"app": reference, **app} if app else reference}


def trial_path() -> str:
    """Trial runs are made where the spec would be. No file has this name."""
    return os.path.abspath(os.path.join(FOLDER if os.path.isdir(FOLDER) else "", ".trial.yaml"))


def subjects_meant(given: str | None, command: str) -> list[Subject]:
    """With none given, the agent of specrunner.yaml comes before those of langgraph.json."""
    if isinstance(any_agent := _loaded({"agent": "any.py:agent"}), Result):
        raise InvalidProject(any_agent)
    own = _loaded({})
    if isinstance(own, Test) and own.setup.target:
        name = shown_reference(own.setup.target) + (f".{own.setup.call}" if own.setup.call else "")
        if given is None or agents_meant(given, command) == [name]:
            return [Subject(name, own.plan, True)]
    return [Subject(name, any_agent.plan, False) for name in agents_meant(given, command)]


def _loaded(settings: dict[str, Any]) -> Test | Result:
    loaded = Loader().load(trial_path(), spec_text({**settings, "tests": _ONE_TEST}))
    return loaded.invalid or loaded.tests[0]


def from_specs(reference: str) -> str:
    return shown_reference(absolute_reference(reference, os.getcwd()), os.path.dirname(trial_path()))


def readings_of(sample: str) -> list[Any]:
    """What an --input may mean, the likeliest first. A sentence with a colon in it is YAML too."""
    is_file = bool(re.fullmatch(r"(?i)\S+\.(ya?ml|json)", sample)) or (len(sample) < 200 and os.path.isfile(sample))
    try:
        text = read_text(sample, 10) if is_file else sample
    except Problem as problem:
        raise BadUsage(f"The --input {sample} cannot be read: {problem.cause}") from None
    if not text.strip():
        raise BadUsage("--input is empty. Give it what a user would say, or a mapping in YAML.")
    data = read_inline(text)
    if not isinstance(data, dict | list):
        if text.lstrip().startswith("{"):
            raise BadUsage("--input starts with {, and is not valid YAML. Write it as {key: value, key: value}.")
        return [text]
    if isinstance(data, list):
        return [_with_moved_objects(data)] if all(isinstance(each, dict) for each in data) else [text]
    if is_file or text.lstrip().startswith("{"):
        return [_with_moved_objects(data)]
    return [_with_moved_objects(data), text] if all(re.fullmatch(r"[a-z_]\w*", key) for key in data) else [text]


def _with_moved_objects(value: Any) -> Any:
    if not isinstance(value, dict | list):
        return value if isinstance(value, str) else settle(value)
    if isinstance(value, list):
        return list(map(_with_moved_objects, value))
    moved = {str(key): _with_moved_objects(each) for key, each in value.items()}
    is_in_a_file = is_object(value) and split_reference(value["build"]).names_a_file
    return moved | {"build": from_specs(value["build"])} if is_in_a_file else moved
