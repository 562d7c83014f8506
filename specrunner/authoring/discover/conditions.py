"""What an agent must be given before it will run, guessed from its schemas and from how it fails."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from specrunner.authoring.checks import without_empty
from specrunner.failures import Crash, LacksMemory, NeedsRequest, NetworkAttempt, PrebuiltIndex
from specrunner.harness.model.samples import sample
from specrunner.harness.probe import NOT_TEXT, Probe
from specrunner.result import Finding
from specrunner.transcript import Outline, Transcript

QUESTION = "What can you do for me?"
_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")


@dataclass(frozen=True)
class Conditions:
    """All that a trial run gives the agent."""

    input: Any = QUESTION
    env: dict[str, str] = field(default_factory=dict)
    context: dict[str, Any] = field(default_factory=dict)
    configurable: dict[str, Any] = field(default_factory=dict)
    mocks_http: bool = False
    memory: str | None = None
    probe: Probe = field(default_factory=Probe)
    app: dict[str, Any] = field(default_factory=dict)
    """For a web app, its request and where its answer is."""
    document: dict[str, Any] = field(default_factory=dict)
    """What each search finds, for an agent whose index cannot be searched in a test."""

    def agent(self, reference: str) -> Any:
        return {"app": reference, **self.app} if self.app else reference

    def settings(self) -> dict[str, Any]:
        return without_empty(
            env=self.env,
            memory=self.memory,
            context=self.context,
            config=without_empty(configurable=self.configurable),
            http_mocks=[{"url": "*", "json": {}}] if self.mocks_http else None,
            retriever_mocks=[{"returns": [self.document]}] if self.document else None,
        )


def with_context(conditions: Conditions, outline: Outline) -> Conditions:
    """With a value for each key that the context requires."""
    return replace(conditions, context=sample(outline.context)) if outline.context.get("required") else conditions


def with_answer(conditions: Conditions, seen: Transcript) -> Conditions:
    """With the place in an app's response that has what the model said."""
    if not (conditions.app and isinstance(seen.structured, dict)):
        return conditions
    paths = [
        path for path, value in _values_in(seen.structured) if type(value) is str and conditions.probe.text in value
    ]
    return replace(conditions, app={**conditions.app, "answer": paths[0]}) if paths else conditions


def _values_in(data: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    yield ".".join(path), data
    inner = data.items() if isinstance(data, dict) else [("-1", data[-1])] if data and isinstance(data, list) else ()
    for key, value in inner:
        yield from _values_in(value, (*path, key))


def repairs(
    conditions: Conditions, fault: Finding, seen: Transcript | None, outline: Outline | None
) -> Iterator[Conditions]:
    """Conditions that might get past this fault, the likeliest first."""
    if isinstance(fault, LacksMemory):
        yield replace(conditions, memory="server")
    if isinstance(fault, NeedsRequest):
        yield from (replace(conditions, app={"request": each}) for each in fault.guesses)
        return
    if isinstance(fault, PrebuiltIndex):
        metadata = fault.example and fault.example.metadata
        yield replace(conditions, document=without_empty(content="Sample document", metadata=metadata))
    raised = str(fault.raised) if isinstance(fault, Crash) and fault.raised else ""
    missing = re.search(r"KeyError: '(\w+)'", raised)
    key, code = missing[1] if missing else None, fault.frames[-1].code if fault.frames else ""
    # LangChain's errors end in a link with a code that looks like a variable's name.
    variable = _VARIABLE.search(re.sub(r"https?://\S+", "", raised))
    if name := key if key and key.isupper() else variable and variable[0]:
        yield _with_variable(conditions, name)
    if outline is None:
        return
    if isinstance(fault, NetworkAttempt):
        yield replace(conditions, mocks_http=True)
    if key and key in outline.context.get("properties", {}):
        yield replace(conditions, context={**conditions.context, key: _sample_at(outline.context, key)})
    if key and "config" in code:
        yield _with_configurable(conditions, key)
    if "IndexError" in raised and seen and seen.model_calls:
        # The model picks from a list of one, and this choice makes its number 0.
        yield replace(conditions, probe=replace(conditions.probe, choice=1))
    yield from (replace(conditions, input=each) for each in _other_inputs(conditions.input, key, outline.input))
    if isinstance(conditions.input, dict) and re.search("string indices|'str'|can only concatenate", raised):
        # The state does not say what a key holds, and it is not text.
        guessed = [key for key, each in conditions.input.items() if isinstance(each, str)]
        for name in sorted(guessed, key=lambda name: name not in code):
            yield from (replace(conditions, input={**conditions.input, name: each}) for each in NOT_TEXT)
    if seen and seen.tool_runs:
        yield from (replace(conditions, probe=replace(conditions.probe, returns=each)) for each in NOT_TEXT)
    if seen and seen.model_calls:
        # A router may look the model's words up among its nodes, and a parser wants JSON or a number.
        texts = [*(node for node in outline.nodes if "/" not in node), "{}", "1"] if key else ["{}", "1", "yes"]
        yield from (replace(conditions, probe=replace(conditions.probe, text=each)) for each in texts)
    if key:
        yield _with_configurable(conditions, key)


def _with_variable(conditions: Conditions, name: str) -> Conditions:
    value = "https://service.example" if re.search("URL|URI|ENDPOINT", name) else "placeholder"
    return replace(
        conditions, env={**conditions.env, name: "1" if re.search("PORT$|MAX|LIMIT|TIMEOUT", name) else value}
    )


def _with_configurable(conditions: Conditions, key: str) -> Conditions:
    return replace(conditions, configurable={**conditions.configurable, key: sample({}, key)})


def _sample_at(schema: dict[str, Any], key: str) -> Any:
    if key == "messages":
        return [{"role": "user", "content": QUESTION}]
    return sample(schema["properties"][key], key, whole=schema)


def _other_inputs(given: Any, missing: str | None, schema: dict[str, Any]) -> Iterator[Any]:
    """As few keys as will do: a state's other keys are for the graph itself to fill."""
    keys = [key for key in schema.get("properties", ()) if key != "root"]
    base = given if isinstance(given, dict) else {key: _sample_at(schema, key) for key in keys if key == "messages"}
    if missing in keys and missing not in base:
        yield {**base, missing: _sample_at(schema, str(missing))}
    if missing:
        made_up = {missing: sample({}, missing)}
        for key, value in base.items():
            if isinstance(value, dict) and missing not in value:
                yield {**base, key: value | made_up}
            elif isinstance(value, list) and value and isinstance(value[0], dict) and missing not in value[0]:
                yield {**base, key: [value[0] | made_up]}
        if not keys:
            yield base | made_up
    if keys and not base:
        yield {keys[0]: _sample_at(schema, keys[0])}
    if keys:
        yield {key: _sample_at(schema, key) for key in keys} | base
