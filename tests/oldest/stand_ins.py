"""LangChain 1's names, for LangChain 0.3, so that the same test agents run on both.

`.ci/oldest` copies this file into its own environment as langchain.agents.stand_ins. What 0.3 cannot do raises when
it runs, so that the other agents of the same file still load.
"""

import sys
from typing import Annotated

import langchain.tools
import langgraph.types
from langchain_core.messages import BaseMessage, SystemMessage
from langchain_core.runnables import RunnableLambda
from langchain_core.tools import InjectedToolArg
from langgraph.graph import END, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Send
from pydantic import ValidationError

__all__ = ["AgentState", "create_agent"]
AgentState = MessagesState
NEEDS_1 = "This needs LangChain 1."


class Missing:
    """Any middleware, decorator or strategy."""

    def __init__(self, *args, **kwargs):
        pass

    def __call__(self, *args, **kwargs):
        return self

    def __class_getitem__(cls, item):
        return Annotated[object, InjectedToolArg]


class _MissingModule:
    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return Missing


def create_agent(model, tools=(), *, system_prompt=None, state_schema=MessagesState, context_schema=None, **options):
    if isinstance(model, str):
        from langchain.chat_models import init_chat_model

        model = init_chat_model(model)
    is_missing = any([options.pop("middleware", None), options.pop("response_format", None), context_schema])
    node = ToolNode(list(tools or ()), handle_tool_errors=(ValidationError,))
    system = [SystemMessage(system_prompt)] if system_prompt else []

    def bound():
        if is_missing:
            raise NotImplementedError(NEEDS_1)
        return model.bind_tools(list(node.tools_by_name.values())) if tools else model

    def ask(state, config):
        return {"messages": [bound().invoke(system + state["messages"], config)]}

    async def ask_async(state, config):
        return {"messages": [await bound().ainvoke(system + state["messages"], config)]}

    def route(state):
        last = state["messages"][-1]
        each_alone = (last.model_copy(update={"tool_calls": [call]}) for call in last.tool_calls)
        return [Send("tools", {**state, "messages": [*state["messages"][:-1], each]}) for each in each_alone] or END

    builder = StateGraph(state_schema).add_node("model", RunnableLambda(ask, ask_async)).set_entry_point("model")
    if tools:
        builder.add_node("tools", node).add_edge("tools", "model")
        builder.add_conditional_edges("model", route, ["tools", END])
    else:
        builder.set_finish_point("model")
    return builder.compile(**options)


def _taking(owner, name, **older):
    """Lets a function take newer keywords, each as an older one or as none."""
    original = getattr(owner, name)

    def call(*args, **options):
        return original(*args, **{new: each for key, each in options.items() if (new := older.get(key, key))})

    setattr(owner, name, call)


def _text(message):
    if sys._getframe(1).f_globals["__name__"].startswith("specrunner."):
        raise AttributeError("A message of LangChain 0.3 has no text.")
    blocks = [message.content] if isinstance(message.content, str) else message.content
    return "".join(each if isinstance(each, str) else each.get("text", "") for each in blocks)


BaseMessage.text = property(_text)
langchain.tools.ToolRuntime = langgraph.types.CachePolicy = Missing
for name in ("langchain.agents.middleware", "langchain.agents.structured_output", "langgraph.runtime"):
    sys.modules[name] = _MissingModule()
_taking(StateGraph, "__init__", input_schema="input", output_schema="output", context_schema="config_schema")
_taking(StateGraph, "add_node", input_schema="input", cache_policy=None)
_taking(StateGraph, "compile", cache=None)
