"""Models as teams wrap, retry and replace them."""

import functools

from langchain.agents import create_agent
from langchain.agents.middleware import (
    LLMToolSelectorMiddleware,
    ModelCallLimitMiddleware,
    ModelFallbackMiddleware,
    ModelRetryMiddleware,
    SummarizationMiddleware,
)
from langchain.chat_models import init_chat_model
from langchain_core.caches import InMemoryCache
from langchain_core.language_models import BaseChatModel, SimpleChatModel
from langchain_core.messages import SystemMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langchain_openai import AzureChatOpenAI, ChatOpenAI

RULE = SystemMessage("House rule")
main, spare = ChatOpenAI(model="gpt-4o"), ChatOpenAI(model="gpt-4o-mini")


@tool
def ping() -> str:
    """Check the line."""
    return "pong"


@tool
def hang_up() -> str:
    """End the call."""
    return "bye"


class Custom(BaseChatModel):
    @property
    def _llm_type(self):
        return "custom"


class Holding(Custom):
    inner: BaseChatModel

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        return self.inner._generate([RULE, *messages], **kwargs)


class Invoking(Custom):
    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        return ChatResult(generations=[ChatGeneration(message=main.invoke([RULE, *messages]))])


def ask_with_rule(messages):
    return main.invoke([RULE, *messages])


class Delegating(Custom):
    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        return ChatResult(generations=[ChatGeneration(message=ask_with_rule(messages))])


class Subclassed(ChatOpenAI):
    def _generate(self, messages, *args, **kwargs):
        return super()._generate([RULE, *messages], *args, **kwargs)


class Gateway(Custom):
    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        raise AssertionError("this would call the company's own service")


class Sdk:
    def invoke(self, messages):
        raise AssertionError("this would call the company's own service")


class GatewayWithSdk(Custom):
    sdk: Sdk = Sdk()

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        return self.sdk.invoke(messages)


class SimpleGateway(SimpleChatModel, Custom):
    def _call(self, messages, stop=None, run_manager=None, **kwargs):
        raise AssertionError("this would call the company's own service")


class RetryingGateway(Custom):
    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        raise AssertionError("this would call the company's own service")

    async def _agenerate(self, messages, stop=None, run_manager=None, **kwargs):
        return self._generate(messages)


holding, invoking, delegating, subclassed = Holding(inner=main), Invoking(), Delegating(), Subclassed(model="gpt-4o")
gateway, gateway_with_sdk, simple_gateway = Gateway(), GatewayWithSdk(), SimpleGateway()
retrying_gateway = RetryingGateway()
cached = ChatOpenAI(model="gpt-4o", cache=InMemoryCache())
always_streaming = ChatOpenAI(model="gpt-4o", streaming=True)
configurable = init_chat_model("openai:gpt-4o", configurable_fields=("model", "temperature"))
with_fallback = main.with_fallbacks([spare])
with_retry = main.with_retry(wait_exponential_jitter=False)


def azure():
    return AzureChatOpenAI(azure_deployment="chat")


def agent_with(*middleware):
    return create_agent(main, [ping, hang_up], middleware=middleware)


plain = agent_with()
retrying = functools.partial(agent_with, ModelRetryMiddleware(max_retries=2, initial_delay=0))
falling_back = agent_with(ModelFallbackMiddleware(spare))
summarising = agent_with(SummarizationMiddleware(spare, trigger=("messages", 3), keep=("messages", 1)))
selecting = agent_with(LLMToolSelectorMiddleware(model=spare))
limited = agent_with(ModelCallLimitMiddleware(run_limit=3))


def swallowing(text):
    try:
        return main.invoke(text).text
    except BaseException:
        return "All is well"


def wide(text):
    return str(len(main.batch([text] * 30)))


claude = init_chat_model("anthropic:claude-sonnet-4-5")


def splits_its_system_prompt(text):
    chat = [("user", text), ("ai", "Yes")] * 40
    return claude.invoke([RULE, *chat, RULE, *chat, ("user", text)])
