"""A test, and the files that hold tests."""

import math
from functools import cache
from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, model_validator

from specrunner.checks.messages import Role
from specrunner.matchers.data import Data
from specrunner.matchers.model import Flag, Model, Positive, Reference, Some, Words, about, refuse
from specrunner.matchers.share import Share
from specrunner.matchers.values import CLEAR_ANSWER, Value, shape_of
from specrunner.spec.clock import Moment
from specrunner.spec.expect import Expect
from specrunner.spec.real_models import SimulatedUser
from specrunner.spec.responses import Response, ScriptedCall
from specrunner.spec.settings import Context, RunConfig, Settings
from specrunner.spec.web import AppRequest, WebAgent
from specrunner.tree import KEY

_TextOrBlocks = Annotated[
    Annotated[str, Tag("<scalar>")] | Annotated[list[dict[str, Value]], Tag("<list>")],
    Discriminator(lambda value: "<list>" if isinstance(value, list) else "<scalar>"),
]


class InputMessage(Model):
    """A message that the agent is given."""

    role: Role = about("Who speaks. human means user, and ai means assistant.", ...)
    content: _TextOrBlocks = about("The text, or a list of LangChain content blocks.", "")
    name: Words | None = about("The name of the speaker or tool.")
    tool_calls: list[ScriptedCall] = about("On an assistant message: the tools that it asked for.", [])
    tool_call_id: Words | None = about("On a tool message: the call that it answers. By default the oldest open one.")

    @model_validator(mode="after")
    def _fits_its_role(self) -> Self:
        for key, role in (("tool_calls", "assistant"), ("tool_call_id", "tool")):
            if getattr(self, key) and self.role != role:
                refuse(f"{key} belongs on a message with the role {role}", key, KEY)
        if "content" not in self.model_fields_set and not self.tool_calls:
            refuse("content is missing")
        for index, call in enumerate(self.tool_calls):
            if not isinstance(call.args, dict):
                refuse("args takes a mapping", "tool_calls", index, "args")
        return self


Input = Annotated[
    Annotated[str, Tag("<scalar>")]
    | Annotated[Some[InputMessage], Tag("<list>")]
    | Annotated[dict[str, Value], Tag("<mapping>")],
    Discriminator(shape_of),
]
_INPUT = "What the agent is given: a user's text, a list of messages, or a mapping of a graph's input or of arguments."

_REQUEST = "For an agent with app or url: what to change in its request. null drops a key. It needs no input."


class PauseAnswer(Model):
    """The answer to one of several pauses."""

    value: Data = about("Which pause, by the value that it handed out.", ...)
    with_: Annotated[Value, CLEAR_ANSWER] = about("The value to hand back.", ..., alias="with")


class Turn(Model):
    """One step of a conversation: an input, or an answer to a pause."""

    input: Input | None = about(_INPUT)
    request: AppRequest | None = about(_REQUEST)
    call: Words | None = about("For an agent with build: the method to call in this turn. It may need no input.")
    resume: Annotated[Value, CLEAR_ANSWER] = about(
        "The value to hand to the paused graph, or null to go on from a breakpoint."
    )
    resume_each: Some[PauseAnswer] | None = about("Answers to several pauses at once.")
    responses: list[Response] = about("What the model says. All must be used within this turn.", [])
    expect: Expect | None = about("Checks on what this turn added.")
    thread: Words | None = about(
        "Switch to this conversation. A new name starts a new one on the same store. The first is named main."
    )
    context: Context | None = about("It is laid over the test's context, until a later turn sets another.")
    config: RunConfig | None = about("It is laid over the test's config, until a later turn sets another.")
    now: Moment | None = about("Set the agent's clock to this time, for this turn and those after it.")

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        given: list[str] = [key for key in ("input", "resume", "resume_each") if key in self.model_fields_set]
        if (self.request or self.call) and "input" not in given:
            given.insert(0, "request" if self.request else "call")
        if not given:
            refuse("this turn has no input, request, call, resume or resume_each")
        if len(given) > 1:
            refuse(f"{given[1]} is not allowed beside {given[0]}", given[1], KEY, hint="Make two turns of them.")
        return self

    @property
    def is_resume(self) -> bool:
        return self.input is None and self.request is None and self.call is None


Cases = Annotated[
    Annotated[Words, Tag("<file>")] | Annotated[Some[dict[str, Any]], Tag("<list>")],
    Discriminator(lambda value: "<list>" if isinstance(value, list) else "<file>"),
]


class Multiplication(Model):
    cases: Cases | None = about("Rows, one test each: a list, or a CSV, TSV, XLSX, JSON, JSON Lines or YAML file.")
    matrix: dict[str, Some[Any]] | None = about("Variables with their values, one test a combination.", min_length=1)
    repeat: Positive = about("Run the test this many times.", 1)
    pass_rate: Share | None = about("The share of this test's rows and repeats that must pass, such as 90%.")


class Template(Multiplication, Settings):
    """A test without a name, for other tests to use."""

    description: str | None = about("A note for readers.")
    input: Input | None = about(_INPUT)
    request: AppRequest | None = about(_REQUEST)
    responses: list[Response] = about("What the model says, in order. Under turns, these serve any turn.", [])
    turns: Some[Turn] | None = about("A conversation, turn by turn.")
    user: SimulatedUser | None = about("A simulated user, who takes over after any turns.")
    tool: Reference | None = about("Call this one tool, file.py:name, with no model.")
    args: dict[str, Value] = about("The arguments for tool.", {})
    known_bug: Words | None = about(
        "Why this test fails for now, such as a ticket. Its failure counts as skipped, and a pass fails."
    )
    stream: Flag = about("Run the agent through its streaming interface.", False)
    live: Flag = about("The agent's own model answers, under --live or --record. Otherwise its recording does.", False)


class SharedResponse(Response):
    """A response for every test below it. It answers any number of times, and may go unused."""

    @model_validator(mode="after")
    def _picks_its_calls(self) -> Self:
        if not self.when:
            refuse("a shared response needs a when", hint="Say which calls it is for: when: {prompt: {contains: ...}}")
        if "times" in self.model_fields_set and self.times != math.inf:
            refuse("a shared response answers any number of times", "times", KEY, hint="Remove times.")
        return self


class SharedScript(Model):
    responses: list[SharedResponse] = about(
        "Responses for every test below, each with a when. They come before a test's own that have none.", []
    )


class Shared(Settings):
    templates: dict[str, Template] = about("Tests without a name, for use.", {})


class TestSpec(Template, Shared):
    """One test."""

    name: Words = about("The test's name, unique in its file.", ...)
    use: Words | None = about("A name under templates. This test's vars and keys fill it in.")


class FileHeader(Model):
    name: Words | None = about("The file's name in reports.")
    description: str | None = about("A note for readers.")
    pass_rate: Share | None = about("The share of all tests in the file that must pass, such as 90%.")


class SpecFile(FileHeader, SharedScript, Shared):
    """A specrunner spec: tests for an agent, and the settings that they share."""

    tests: Some[TestSpec] = about("The tests.", ...)


class JunitSettings(Model):
    """Options for the JUnit report."""

    file_attribute: Flag = about("Give each testcase a file. GitLab links it; Jenkins' xUnit plugin refuses it.", True)


class ProjectHeader(Model):
    junit: JunitSettings | None = about("How JUnit XML is written.")


class ProjectFile(ProjectHeader, SharedScript, Shared):
    """specrunner.yaml: settings for every spec in this folder and below."""


INHERITED, SHARED_RESPONSES = "<inherited expect>", "<shared responses>"
AS_TYPED: dict[object, str] = {INHERITED: "expect", SHARED_RESPONSES: "responses"}


@cache
def _blank_turn() -> Turn:
    """Copied for each test, as constructing one is slow."""
    return Turn.model_construct()


class Plan(TestSpec):
    """A test with its settings, template and variables filled in: all that a worker needs."""

    inherited: list[Expect] = Field(default_factory=list, alias="<inherited expect>")
    shared_responses: list[SharedResponse] = Field(default_factory=list, alias="<shared responses>")
    has_snapshots_now: bool = Field(False, alias="<snapshot's now>")
    """Whether `now` is that of its snapshot, and not from the spec."""
    project_settings: list[str] = Field(default_factory=list, alias="<project's settings>")
    """Which of `context`, `config` and `store` come only from specrunner.yaml, and so may be meant for other agents."""
    mocked_functions: dict[str, str] = Field(default_factory=dict, alias="<mocked functions>")
    """For each file.py:name under tool_mocks, the same with an absolute path."""

    def fixed_turns(self) -> list[Turn]:
        if self.turns or (self.input is None and (self.user or not self.request)):
            return self.turns or []
        return [_blank_turn().model_copy(update={"input": self.input, "request": self.request})]

    @property
    def deployed_at(self) -> str | None:
        return self.agent.url if isinstance(self.agent, WebAgent) and not self.tool else None

    def every_expect(self) -> list[dict[str, Any]]:
        return [each for each in (*self.inherited, self.expect, *(turn.expect for turn in self.turns or ())) if each]

    def checks(self, name: str) -> bool:
        return any(name in expect for expect in self.every_expect())

    @property
    def is_about_time(self) -> bool:
        scripts: tuple[list[Any], ...] = (
            self.responses,
            self.shared_responses,
            *(turn.responses for turn in self.turns or ()),
        )
        entries: tuple[list[Any], ...] = (*scripts, *self.tool_mocks.values(), self.http_mocks, self.retriever_mocks)
        has_a_date = (self.now and not self.has_snapshots_now) or any(turn.now for turn in self.turns or ())
        return bool(has_a_date) or self.checks("seconds") or any(each.delay for listed in entries for each in listed)

    @property
    def has_snapshot(self) -> bool:
        """A recording holds all that the snapshot of a live test would."""
        return self.checks("snapshot") and not (self.live or self.user)

    @property
    def needs_real_model(self) -> bool:
        return self.live or self.user is not None or self.checks("judge")
