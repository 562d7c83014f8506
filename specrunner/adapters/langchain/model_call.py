"""A call to a chat model, as LangChain has it."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage

from specrunner.adapters.langchain import real_models, requests
from specrunner.adapters.langchain.messages import to_messages
from specrunner.adapters.langchain.plain_replies import ModelStatusError, as_message
from specrunner.adapters.langchain.scripted_model import ScriptedModel
from specrunner.harness import hooks
from specrunner.harness.gateways.live import ModelUnusable
from specrunner.harness.model.exchange import Reply, Request
from specrunner.providers import wire
from specrunner.spec.real_models import RealModel
from specrunner.transcript import ModelCall


class Answer(NamedTuple):
    """A message, and the error that comes after its text."""

    message: AIMessage
    error: Exception | None = None

    def whole(self) -> AIMessage:
        if self.error:
            raise self.error
        return self.message


class ChatCall:
    """It is the origin of a request at the wire. For a class that is not answered there, it is the call itself."""

    def __init__(
        self, model: Any, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **options: Any
    ) -> None:
        self._model, self._messages, self._stop, self._options = model, messages, stop, options
        self._real_message: AIMessage | None = None

    @cached_property
    def request(self) -> Request:
        own = vars(self._model)
        of_the_model = {name: own.get(name) for name in ("format", "response_mime_type", *requests.SETTINGS)}
        asked = of_the_model | (own.get("model_kwargs") or {}) | self._options
        tools = {tool.name: tool for tool in requests.offered_tools(asked)}
        call = ModelCall(
            asked.get("model") or requests.model_name(self._model),
            to_messages(self._messages),
            settings=(settings := requests.settings(asked, self._stop)),
            descriptions={name: tool.description for name, tool in tools.items()},
        )
        return Request(call, (), tools, requests.json_schema(asked), options=settings)

    def with_attachments(self) -> "ChatCall":
        """At the wire they are read from the request."""
        self.request.attachments = requests.attachments(self._messages)
        return self

    def refusal(self) -> None:
        """The rules of this model's provider are not known."""

    def connect(self, model: RealModel | None, request: Request) -> Callable[[], Reply]:
        if not model and isinstance(self._model, ScriptedModel):
            raise ModelUnusable("this agent has no model of its own", "Name one under models.agent.")
        real = real_models.made_ready(real_models.with_real_keys(model) if model else self._model)
        options = {key: value for key, value in self._options.items() if not key.startswith("stream")}
        if model:
            options.pop("model", None)

        def call() -> Reply:
            if not isinstance(real, BaseChatModel):
                return Reply(real._generate([self._messages[0].content], self._stop).generations[0][0].text)
            if type(real) is not type(self._model):
                return real_models.ask_another_kind(real, self._messages, self._stop, request)
            with wire.overhearing() as replies:
                try:
                    generated: Any = real._generate(self._messages, stop=self._stop, **options).generations[0]
                except Exception:
                    # The class could not use the reply. The agent's own will find the same.
                    if not replies:
                        raise
            if replies:
                return replies[-1]
            self._real_message = generated.message
            return real_models.as_reply(generated.message)

        return call

    def timeout_within(self, delay: float) -> tuple[float, Exception] | None:
        own = getattr(self._model, "request_timeout", None) or getattr(self._model, "timeout", None)
        limit = self._options.get("timeout", own)
        return (limit, TimeoutError("timed out")) if isinstance(limit, int | float) and delay > limit else None

    def deliver(self, reply: Reply, request: Request) -> Answer:
        if not (error := reply.error):
            return Answer(self._real_message or as_message(reply, request))
        made = ModelStatusError(error.message, error.status, error.code) if error.status else hooks.exception_for(reply)
        return Answer(AIMessage(reply.text), made)
