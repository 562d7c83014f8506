"""Calls to real models, for the agent, the simulated user and the judge."""

import json
import re
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from langchain.chat_models import init_chat_model
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from pydantic import SecretStr

from specrunner import masking
from specrunner.adapters.langchain.chat_models import ScriptedModel
from specrunner.adapters.langchain.messages import to_message
from specrunner.adapters.langchain.provider_errors import status_of
from specrunner.adapters.langchain.replies import family_of
from specrunner.harness.model.exchange import Reply, Request
from specrunner.harness.model.responses import schema_violation
from specrunner.harness.session import Session
from specrunner.harness.user_imports import CannotLoad
from specrunner.intercept import environment, sockets
from specrunner.matchers.model import as_written
from specrunner.matchers.values import settle
from specrunner.phrasing import as_json, shorten
from specrunner.result import Finding
from specrunner.spec.real_models import RealModel
from specrunner.spec.responses import ModelError
from specrunner.transcript import Message, ModelCall
from specrunner.tree import KeyPath

MAX_CALLS = 100
_WAITS_AFTER_RATE_LIMIT = (1, 2, 4, 8, 16)
# The request itself was at fault, as when it is too long. That is the agent's to handle.
_AGENTS_FAULT = (400, 413, 422)
# Some providers give those statuses, or that of a rate limit, for an account that cannot be used.
_ABOUT_THE_ACCOUNT = re.compile(
    r"(?i)insufficient_quota|credit balance|billing_|usage limits|API_KEY_INVALID|API key (not valid|expired)"
)
_ADVICE = {
    401: "Check the key and its account.",
    403: "Check the key and its account.",
    404: "Check the model's name and address.",
}

T = TypeVar("T")
_built: dict[str, BaseChatModel] = {}
_lock = threading.Lock()


class _Refused(Exception):
    def __init__(self, error: ModelError) -> None:
        self.error = error


def build(written: dict[str, Any]) -> BaseChatModel:
    arguments = {key: value for key, value in written.items() if key != "options"} | settle(written.get("options", {}))
    # A local server needs no key, but its client insists on one.
    may_be_local = "base_url" in arguments and "api_key" not in arguments
    try:
        model: BaseChatModel = init_chat_model(**arguments)
    except Exception as error:
        if may_be_local and "api_key" in str(error).lower():
            return build(written | {"api_key": "none"})
        raise CannotLoad(f"the model {written['model']} cannot be used: {shorten(str(error), 500)}") from None
    return build(written | {"api_key": "none"}) if may_be_local and missing_key(model) else model


def with_real_keys(model: RealModel) -> BaseChatModel:
    key = as_json(written := as_written(model))
    with _lock:
        if key not in _built:
            with environment.real_keys(), sockets.exempt():
                _built[key] = build(written)
        return _built[key]


def missing_key(model: Any) -> str | None:
    """The variable that a model needs and lacks. Anthropic's class is built without one, and fails only when called."""
    key = getattr(model, "anthropic_api_key", None)
    if not isinstance(key, SecretStr) or key.get_secret_value():
        return None
    with sockets.exempt():
        client = model._client
    has_another_way = client.auth_token or model.default_headers or getattr(client, "credentials", None)
    return None if has_another_way else "ANTHROPIC_API_KEY"


def call_for_real(call: Callable[[], T], who: str, running: Session, at: KeyPath, passes_on: tuple[int, ...] = ()) -> T:
    """An outage says nothing about the agent, so it ends the test as an error, whatever the agent would make of it."""
    running.log.announce(f"while waiting for {who}")
    waits = iter(_WAITS_AFTER_RATE_LIMIT)
    while True:
        try:
            with sockets.exempt():
                return call()
        except Exception as error:
            status = 401 if _ABOUT_THE_ACCOUNT.search(str(error)) else status_of(error)
            if status in passes_on:
                raise _Refused(ModelError.model_construct(status=status, message=_message_of(error))) from None
            if status != 429 or (wait := next(waits, None)) is None:
                cause = f"{who} gave no answer: {type(error).__name__}: {shorten(str(error), 500)}"
                hint = f"This says nothing about the agent. {_ADVICE.get(status or 0, 'Run it again.')}"
                if type(error).__name__ == "LengthFinishReasonError":
                    cause, hint = (
                        f"the answer of {who} was cut off",
                        "Raise the model's max_tokens, or use a better model.",
                    )
                running.log.stop(Finding(cause, at, hint=hint), "error")
            asked = str(getattr(getattr(error, "response", None), "headers", {}).get("retry-after", ""))
            time.sleep(min(float(asked), 60) if asked.replace(".", "", 1).isdecimal() else wait)


def _message_of(error: Exception) -> str:
    """The provider's own words, which its client will wrap again when the error is raised for the agent."""
    body = getattr(error, "body", None)
    body = body.get("error", body) if isinstance(body, dict) else None
    return str(body["message"]) if isinstance(body, dict) and "message" in body else str(error)


def _count_call(running: Session) -> None:
    if next(running.real_calls) > (limit := running.plan.max_model_calls or MAX_CALLS):
        hint = "Look for a loop in the conversation. If that many calls are right, raise max_model_calls."
        running.log.stop(Finding(f"the test went past {limit} calls to real models", ("max_model_calls",), hint=hint))


def _as_reply(message: BaseMessage) -> Reply:
    said, usage = to_message(message), getattr(message, "usage_metadata", None)
    return Reply(said.content, said.tool_calls, usage=usage and (usage["input_tokens"], usage["output_tokens"]))


def answer_for_agent(
    model: Any, messages: list[BaseMessage], stop: Any, options: dict[str, Any], request: Request, running: Session
) -> tuple[Reply, AIMessage | None]:
    """The reply, with the provider's own message unless another kind of model gave it."""
    named = running.plan.models and running.plan.models.agent
    if not named and isinstance(model, ScriptedModel):
        running.log.stop(
            Finding("this agent has no model of its own", ("live",), hint="Name one under models.agent."), "error"
        )
    real = _ready(with_real_keys(named) if named else model, running)
    options = {key: value for key, value in options.items() if not key.startswith("stream")}
    if named:
        options.pop("model", None)
    is_same_kind = type(real) is type(model)

    def call() -> Any:
        if not isinstance(real, BaseChatModel):
            return AIMessage(real._generate([messages[0].content], stop).generations[0][0].text)
        if not is_same_kind:
            return _ask_another_kind(real, messages, stop, request)
        return real._generate(messages, stop=stop, **options).generations[0].message

    _count_call(running)
    try:
        message = call_for_real(call, "the agent's model", running, ("live",), _AGENTS_FAULT)
        reply = _as_reply(message)
        reply = replace(reply, structured=_is_structured(reply, request, model, running))
    except _Refused as refused:
        message, reply = None, Reply(error=refused.error)
    if running.recorder:
        running.recorder.add("agent", request, reply)
    return reply, message if is_same_kind else None


def _ready(model: Any, running: Session) -> Any:
    """A model that the agent builds as it runs was not there to be checked at the start."""
    if variable := missing_key(model):
        running.log.stop(Finding(f"the agent's model needs a key: set {variable}", ("live",)), "error")
    for secret in vars(model).values():
        if isinstance(secret, SecretStr):
            masking.add(secret.get_secret_value())
    # The whole reply is fetched, and the seam streams it, so that a replay can do the same.
    return model.model_copy(update={"streaming": False}) if vars(model).get("streaming") else model


def _is_structured(reply: Reply, request: Request, model: Any, running: Session) -> bool:
    if len(reply.tool_calls) != 1 or (name := reply.tool_calls[0].name) not in request.schema_tools:
        return False
    return name in running.output_tools or (
        len(request.tools) == 1 and bool(request.forced or family_of(type(model)) == "ollama")
    )


def _ask_another_kind(real: BaseChatModel, messages: list[BaseMessage], stop: Any, request: Request) -> Any:
    # One provider's content blocks mean nothing to another.
    plain = [
        each.model_copy(update={"content": to_message(each).content}) if each.type == "ai" else each
        for each in messages
    ]
    if request.json_schema and not request.tools:
        data, raw = _structured(real, plain, {"title": "Response", **request.json_schema})
        return AIMessage(raw.text if data is None else as_json(data), usage_metadata=raw.usage_metadata)
    tools = [
        {"type": "function", "function": {"name": t.name, "description": t.description, "parameters": t.parameters}}
        for t in request.tools.values()
    ]
    wanted = {
        "response_format": {"type": "json_schema", "json_schema": {"name": "Response", "schema": request.json_schema}}
    }
    bound = (
        real.bind_tools(tools, tool_choice=request.forced, **(wanted if request.json_schema else {})) if tools else real
    )
    return bound.invoke(plain, {"callbacks": []}, stop=stop)


def _structured(model: BaseChatModel, messages: list[BaseMessage], schema: dict[str, Any]) -> tuple[Any, Any]:
    answer: Any = model.with_structured_output({"description": "", **schema}, include_raw=True).invoke(
        messages, {"callbacks": []}
    )
    return answer["parsed"], answer["raw"]


def ask(running: Session, role: str, instructions: str, material: str, schema: dict[str, Any]) -> dict[str, Any]:
    """Data that fits the schema, from the user's or the judge's model, or from its recording."""
    who, named = "the judge" if role == "judge" else "the simulated user", getattr(running.plan.models, role)
    messages = (Message("system", instructions), Message("user", material))
    request = Request(ModelCall(named.model, messages))
    if running.replays:
        reply = running.replays[role].answer(request)
    else:
        _count_call(running)
        model, sent = with_real_keys(named), [SystemMessage(instructions), HumanMessage(material)]
        _, raw = call_for_real(lambda: _structured(model, sent, schema), who, running, ("models", role))
        # Read from the raw reply: LangChain's parser would mend a verdict that was cut off.
        said = _as_reply(raw)
        reply = Reply(as_json(said.tool_calls[0].args) if said.tool_calls else said.text, usage=said.usage)
    running.tokens[role] += sum(reply.tokens(request))
    try:
        data = json.loads(reply.text.strip().removeprefix("```json").strip("`"))
    except ValueError:
        data = None
    if not isinstance(data, dict) or schema_violation(data, schema, ""):
        hint = f"{named.model} must be able to give structured output."
        running.log.stop(
            Finding(
                f"the answer of {who} is incomplete or unreadable", ("models", role), None, as_json(reply.text), hint
            ),
            "error",
        )
    if running.recorder:
        running.recorder.add(role, request, reply)
    return data
