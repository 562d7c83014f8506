"""What an agent must be given before it will run, guessed from its schemas and from how it fails."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from specrunner.authoring.checks import without_empty
from specrunner.authoring.discover.prompts import examples_in, options_in
from specrunner.authoring.discover.subject import from_specs
from specrunner.failures import (
    Crash,
    LacksMemory,
    NeedsRequest,
    NetworkAttempt,
    PrebuiltIndex,
    SideEffect,
    StoreRefusal,
    Timeout,
)
from specrunner.harness.model.samples import sample
from specrunner.harness.probe import NOT_TEXT, Probe, decision_of
from specrunner.masking import mask
from specrunner.result import Finding
from specrunner.transcript import ModelCall, Outline, Transcript

QUESTION = "What can you do for me?"
_MISSING = re.compile(r"KeyError: '(\w+)'|missing \d+ required [\w-]+ arguments?: '(\w+)'|\n(\w+)\n +Field required")
_VARIABLE = re.compile(r"\b[A-Z][A-Z0-9]*(?:_[A-Z0-9]+)+\b")


@dataclass(frozen=True)
class Conditions:
    """All that a trial run gives the agent."""

    input: Any = QUESTION
    env: dict[str, str] = field(default_factory=dict)
    context: dict[str, Any] = field(default_factory=dict)
    configurable: dict[str, Any] = field(default_factory=dict)
    http_mocks: tuple[dict[str, Any], ...] = ()
    memory: str | None = None
    probe: Probe = field(default_factory=Probe)
    app: dict[str, Any] = field(default_factory=dict)
    """For a web app, its request and where its answer is."""
    document: dict[str, Any] = field(default_factory=dict)
    """What each search finds, for an agent whose index cannot be searched in a test."""
    function_mocks: dict[str, Any] = field(default_factory=dict)
    store: tuple[dict[str, Any], ...] = ()
    resumes: tuple[Any, ...] = ()
    """The answers to its pauses."""

    def settings(self) -> dict[str, Any]:
        return without_empty(
            env=self.env,
            memory=self.memory,
            context=self.context,
            config=without_empty(configurable=self.configurable),
            http_mocks=list(self.http_mocks),
            retriever_mocks=[{"returns": [self.document]}] if self.document else None,
            store=list(self.store),
            tool_mocks=self.function_mocks,
        )

    def playing(self, **changes: Any) -> "Conditions":
        return replace(self, probe=replace(self.probe, **changes))


def with_context(conditions: Conditions, outline: Outline, given: Collection[str]) -> Conditions:
    """With a value for each key that the context requires, and that is not given."""
    made_up = sample(outline.context) if outline.context.get("required") else {}
    return replace(
        conditions, context={key: each for key, each in made_up.items() if key not in given} | conditions.context
    )


def with_answer(conditions: Conditions, seen: Transcript) -> Conditions:
    """With the place in an app's response that has what the model said."""
    if not (conditions.app and isinstance(seen.structured, dict)):
        return conditions
    paths = [
        path for path, value in values_in(seen.structured) if type(value) is str and conditions.probe.text in value
    ]
    return replace(conditions, app={**conditions.app, "answer": paths[0]}) if paths else conditions


def values_in(data: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    yield ".".join(path), data
    inner = data.items() if isinstance(data, dict) else [("-1", data[-1])] if data and isinstance(data, list) else ()
    for key, value in inner:
        yield from values_in(value, (*path, key))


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
    if isinstance(fault, StoreRefusal):
        item = {
            "namespace": list(fault.namespace),
            "key": fault.key,
            "value": {"text": f"Sample {fault.namespace[-1]}"},
        }
        yield from [] if item in conditions.store else [replace(conditions, store=(*conditions.store, item))]
        return
    if isinstance(fault, SideEffect | Timeout):
        return
    if isinstance(fault, NetworkAttempt):
        yield from list(_with_http_mock(conditions, seen)) or _with_function_mock(conditions, fault)
        return
    raised = str(fault.raised) if isinstance(fault, Crash) and fault.raised else ""
    missing = _MISSING.search(raised)
    key, code = missing[missing.lastindex or 0] if missing else None, fault.frames[-1].code if fault.frames else ""
    # LangChain's errors end in a link with a code that looks like a variable's name.
    variable = _VARIABLE.search(re.sub(r"https?://\S+", "", raised))
    if name := key if key and key.isupper() else variable and variable[0]:
        yield _with_variable(conditions, name)
    if outline is None:
        return
    if refused := [key for key in refused_keys(conditions.input, fault) if conditions.input[key].startswith("sample ")]:
        # It wants a code or a name, and not words.
        yield replace(conditions, input=conditions.input | dict.fromkeys(refused, "ABC"))
        return
    if raised and conditions.http_mocks and seen and seen.requests:
        yield from _with_other_answers(conditions, key)
    if key and key in outline.context.get("properties", {}):
        yield replace(conditions, context={**conditions.context, key: _sample_at(outline.context, key)})
    if key and "config" in code:
        yield _with_configurable(conditions, key)
    if "IndexError" in raised and seen and seen.model_calls:
        # The model picks from a list of one, and this choice makes its number 0.
        yield conditions.playing(choice=1)
    yield from (replace(conditions, input=each) for each in _other_inputs(conditions.input, key, outline.input))
    if isinstance(conditions.input, dict) and re.search("string indices|'str'|can only concatenate", raised):
        # The state does not say what a key holds, and it is not text.
        guessed = [key for key, each in conditions.input.items() if isinstance(each, str)]
        for name in sorted(guessed, key=lambda name: name not in code):
            yield from (replace(conditions, input={**conditions.input, name: each}) for each in NOT_TEXT)
    if seen and seen.tool_runs:
        yield from (conditions.playing(returns=each) for each in NOT_TEXT)
    if seen and seen.model_calls:
        # A router may look the model's words up among its nodes, and a parser wants JSON or a number.
        last = list(seen.whole_model_calls())[-1]
        nodes = [node for node in outline.nodes if "/" not in node] if key else []
        yield from saying(conditions, last, [*examples_in(last), *options_in(last), *nodes, "{}", "1", "yes"])
    if key:
        yield _with_configurable(conditions, key)


def saying(conditions: Conditions, call: ModelCall, texts: list[str]) -> Iterator[Conditions]:
    """With each of these as the model's answer to such a call, if it is one for text."""
    if call.reply and not call.reply.tool_calls:
        known = conditions.probe.texts
        yield from (conditions.playing(texts=known | {decision_of(call): text}) for text in dict.fromkeys(texts))


def _with_http_mock(conditions: Conditions, seen: Transcript | None) -> Iterator[Conditions]:
    """One for each address, as a wider one would hide those of specrunner.yaml. The last request was refused."""
    for request in reversed(seen.requests if seen else ()):
        mock = {"method": request.method, "url": re.sub(r"\*+|[{}]", "*", mask(request.url)), "json": {}}
        if all((each["method"], each["url"]) != (mock["method"], mock["url"]) for each in conditions.http_mocks):
            yield replace(conditions, http_mocks=(*conditions.http_mocks, mock))
            return


def _with_function_mock(conditions: Conditions, fault: Finding) -> Iterator[Conditions]:
    """For a client that speaks no HTTP which can be mocked. The agent may cope with a service that is down."""
    frames = [each for each in reversed(fault.frames) if each.function.isidentifier()][:2]
    down = {"error": {"type": "ConnectionError", "message": "The service is down"}}
    for mock in (down, *({"returns": each} for each in (NOT_TEXT[0], "Sample result", *NOT_TEXT[1:]))):
        for key in (from_specs(f"{each.file}:{each.function}") for each in frames):
            yield replace(conditions, function_mocks=conditions.function_mocks | {key: mock})


def refused_keys(given: Any, fault: Finding) -> list[str]:
    """Those keys of the input whose text the fault quotes."""
    values = given.items() if isinstance(given, dict) else ()
    return [key for key, each in values if isinstance(each, str) and len(each) > 2 and each in fault.cause]


def _with_other_answers(conditions: Conditions, missing: str | None) -> Iterator[Conditions]:
    *earlier, last = conditions.http_mocks
    if isinstance(data := last["json"], dict) and missing not in data:
        answers: list[Any] = [data | {missing: each} for each in (sample({}, missing), *NOT_TEXT)] if missing else [[]]
        yield from (replace(conditions, http_mocks=(*earlier, last | {"json": each})) for each in answers)


def _with_variable(conditions: Conditions, name: str) -> Conditions:
    value = "https://service.example" if re.search("URL|URI|ENDPOINT", name) else "placeholder"
    return replace(
        conditions, env={**conditions.env, name: "1" if re.search("PORT$|MAX|LIMIT|TIMEOUT", name) else value}
    )


def _with_configurable(conditions: Conditions, key: str) -> Conditions:
    return replace(conditions, configurable={**conditions.configurable, key: sample({}, key)})


def _sample_at(schema: dict[str, Any], key: str, text: Any = QUESTION) -> Any:
    """`text` is the user's own sample, if they gave one."""
    if key == "messages":
        return [{"role": "user", "content": text if isinstance(text, str) else QUESTION}]
    made_up = sample(schema["properties"][key], key, whole=schema)
    return text if isinstance(made_up, str) and isinstance(text, str) and text != QUESTION else made_up


def _other_inputs(given: Any, missing: str | None, schema: dict[str, Any]) -> Iterator[Any]:
    """As few keys as will do: a state's other keys are for the graph itself to fill."""
    keys = [key for key in schema.get("properties", ()) if key != "root"]
    base = (
        given if isinstance(given, dict) else {key: _sample_at(schema, key, given) for key in keys if key == "messages"}
    )
    if missing in keys and missing not in base:
        yield {**base, missing: _sample_at(schema, str(missing), QUESTION if base else given)}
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
        yield {keys[0]: _sample_at(schema, keys[0], given)}
    if keys:
        yield {key: _sample_at(schema, key) for key in keys} | base
