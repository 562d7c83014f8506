"""Builds real models, and asks them."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage
from pydantic import SecretStr

from specrunner import masking
from specrunner.adapters.langchain.messages import as_messages, from_transcript, to_message
from specrunner.harness.gateways.live import ModelUnusable, own_call
from specrunner.harness.model.exchange import Reply, Request
from specrunner.intercept import environment
from specrunner.matchers.model import as_written
from specrunner.matchers.values import settle
from specrunner.phrasing import as_json, shorten
from specrunner.providers import wire
from specrunner.spec.real_models import RealModel

_built: dict[str, BaseChatModel] = {}
_lock = threading.Lock()


def build(written: dict[str, Any]) -> BaseChatModel:
    from langchain.chat_models import init_chat_model

    arguments = {key: value for key, value in written.items() if key != "options"} | settle(written.get("options", {}))
    # A local server needs no key, but its client insists on one.
    may_be_local = "base_url" in arguments and "api_key" not in arguments
    try:
        model: BaseChatModel = init_chat_model(**arguments)
    except Exception as error:
        if may_be_local and "api_key" in str(error).lower():
            return build(written | {"api_key": "none"})
        raise ModelUnusable(f"the model {written['model']} cannot be used: {shorten(str(error), 500)}") from None
    return build(written | {"api_key": "none"}) if may_be_local and _lacks_key(model) else model


def with_real_keys(model: RealModel) -> BaseChatModel:
    key = as_json(written := as_written(model))
    with _lock:
        if key not in _built:
            with environment.real_keys(), own_call():
                _built[key] = build(written)
        require_key(_built[key])
        return _built[key]


def require_key(model: Any) -> None:
    if _lacks_key(model):
        raise ModelUnusable(f"the model {model.model} needs a key: set ANTHROPIC_API_KEY")


def _lacks_key(model: Any) -> bool:
    """Anthropic's class is built without one, and fails only when it is called."""
    key = getattr(model, "anthropic_api_key", None)
    if not isinstance(key, SecretStr) or key.get_secret_value():
        return False
    with own_call():
        client = model._client
    return not (client.auth_token or model.default_headers or getattr(client, "credentials", None))


def as_reply(message: BaseMessage) -> Reply:
    said, usage = to_message(message), getattr(message, "usage_metadata", None)
    ending, extras = message.response_metadata.get("finish_reason"), message.additional_kwargs
    return Reply(
        said.content,
        said.tool_calls,
        usage=usage and (usage["input_tokens"], usage["output_tokens"]),
        finish=ending if ending in ("length", "content_filter") else None,
        refusal=extras.get("refusal"),
        reasoning=extras.get("reasoning_content"),
    )


def made_ready(model: Any) -> Any:
    # A model that the agent builds as it runs was not there to be checked at the start.
    require_key(model)
    for secret in vars(model).values():
        if isinstance(secret, SecretStr):
            masking.add(secret.get_secret_value())
    # The whole reply is fetched, and the patch streams it, so that a replay can do the same.
    return model.model_copy(update={"streaming": False}) if vars(model).get("streaming") else model


def connect_in_place(named: RealModel, request: Request) -> Callable[[], Reply]:
    """For a call that the agent makes through a provider's SDK."""
    if request.attachments:
        raise ModelUnusable("an image or a file cannot be handed on to the model under models.agent")
    real, messages = made_ready(with_real_keys(named)), from_transcript(request.call.messages)
    return partial(ask_another_kind, real, messages, request.call.settings.get("stop"), request)


def ask_another_kind(real: BaseChatModel, messages: list[BaseMessage], stop: Any, request: Request) -> Reply:
    with wire.overhearing() as replies:
        reply = as_reply(_in_plain_terms(real, messages, stop, request))
    return replace(reply, finish=replies[-1].finish, reasoning=replies[-1].reasoning) if replies else reply


def _in_plain_terms(real: BaseChatModel, messages: list[BaseMessage], stop: Any, request: Request) -> Any:
    # One provider's content blocks mean nothing to another.
    plain = [
        each.model_copy(update={"content": to_message(each).content}) if each.type == "ai" else each
        for each in messages
    ]
    if request.json_schema and not request.tools:
        data, raw = _structured(real, plain, {"title": "Response", **request.json_schema})
        return AIMessage(to_message(raw).content if data is None else as_json(data), usage_metadata=raw.usage_metadata)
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


def connect_for_data(named: RealModel, request: Request, schema: dict[str, Any]) -> Callable[[], Reply]:
    model = with_real_keys(named)

    def call() -> Reply:
        # Read from the raw reply: LangChain's parser would repair a verdict that was cut off.
        said = as_reply(_structured(model, as_messages(request.call.messages), schema)[1])
        return Reply(as_json(said.tool_calls[0].args) if said.tool_calls else said.text, usage=said.usage)

    return call
