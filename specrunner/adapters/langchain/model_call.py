"""Presents a call to any chat model to the gateway."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage

from specrunner.adapters.langchain import real_models, requests
from specrunner.adapters.langchain.messages import to_messages
from specrunner.adapters.langchain.parts import tools_named
from specrunner.adapters.langchain.provider_errors import status_error
from specrunner.adapters.langchain.replies import family_of, shaped
from specrunner.adapters.langchain.scripted_model import ScriptedModel
from specrunner.adapters.langchain.timeouts import timeout_within
from specrunner.harness import hooks
from specrunner.harness.gateways.live import ModelUnusable
from specrunner.harness.model.exchange import Reply, Request
from specrunner.spec.real_models import RealModel

_RECENT = 10


def respond(
    model: Any, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
) -> AIMessage:
    return hooks.call_model(_Call(model, messages, stop, options))


async def respond_async(
    model: Any, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
) -> AIMessage:
    return await hooks.call_model_async(_Call(model, messages, stop, options))


class _Call:
    """One call, at the point where the model would ask its provider."""

    def __init__(self, model: Any, messages: list[BaseMessage], stop: Any, options: dict[str, Any]) -> None:
        self._model, self._messages, self._stop, self._options = model, messages, stop, options
        self._payload: dict[str, Any] = {}
        self._real_message: AIMessage | None = None
        own = vars(model)
        of_the_model = {name: own.get(name) for name in ("format", "response_mime_type")}
        asked = of_the_model | (own.get("model_kwargs") or {}) | options
        self.model_name: str = asked.get("model") or requests.model_name(model)
        self.messages = to_messages(messages)
        self.tools = {tool.name: tool for tool in requests.offered_tools(asked)}
        self.forced, self.json_schema = requests.forced_tool(asked), requests.json_schema(asked)

    def validate(self) -> None:
        if not hasattr(self._model, "_get_request_payload"):
            return
        # All of a long conversation on every call would cost more than the agent does. The place of a system
        # message is the one rule that spans it.
        earlier = self._messages[:-_RECENT]
        places = [index for index, each in enumerate(earlier) if each.type == "system"]
        near_system = sorted({0, *places, *(each + 1 for each in places)} - {len(earlier)})
        messages = [*(earlier[index] for index in near_system), *self._messages[-_RECENT:]]
        self._payload = self._model._get_request_payload(messages, stop=self._stop, **self._options)

    def connect(self, model: RealModel | None, request: Request) -> Callable[[], Reply]:
        if not model and isinstance(self._model, ScriptedModel):
            raise ModelUnusable("this agent has no model of its own", "Name one under models.agent.")
        real = real_models.made_ready(real_models.with_real_keys(model) if model else self._model)
        options = {key: value for key, value in self._options.items() if not key.startswith("stream")}
        if model:
            options.pop("model", None)

        def call() -> Reply:
            if not isinstance(real, BaseChatModel):
                message = AIMessage(real._generate([self._messages[0].content], self._stop).generations[0][0].text)
            elif type(real) is type(self._model):
                generated: Any = real._generate(self._messages, stop=self._stop, **options).generations[0]
                message = self._real_message = generated.message
            else:
                message = real_models.ask_another_kind(real, self._messages, self._stop, request)
            reply = real_models.as_reply(message)
            return replace(reply, structured=self._is_structured(reply, request))

        return call

    def _is_structured(self, reply: Reply, request: Request) -> bool:
        if len(reply.tool_calls) != 1 or (name := reply.tool_calls[0].name) not in request.schema_tools:
            return False
        # Ollama cannot be told to call a tool.
        is_forced = bool(request.forced) or family_of(type(self._model)) == "ollama"
        return name in request.output_tools or (len(request.tools) == 1 and is_forced)

    def status_error(self, status: int, message: str) -> Exception:
        return status_error(self._model, status, message)

    def timeout_within(self, delay: float) -> tuple[float, Exception] | None:
        return timeout_within(self._model, self._options, delay)

    def convert(self, reply: Reply, request: Request) -> AIMessage:
        for call in () if reply.structured else reply.tool_calls:
            if call.name in request.schema_tools and not tools_named(call.name):
                hooks.refuse_mock_without_effect(call.name)
        return self._real_message or shaped(self._model, reply, request, self._options, self._payload)
