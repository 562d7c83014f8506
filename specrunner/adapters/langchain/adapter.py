"""What the engine sees of LangChain."""

import json
import re
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseLanguageModel
from langchain_core.runnables import RunnableBinding
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphInterrupt
from langgraph.graph import StateGraph
from langgraph.pregel import Pregel
from langgraph.store.memory import InMemoryStore

from specrunner.adapters.base import Adapter, Agent
from specrunner.adapters.langchain import messages, parts, real_models, tracing, versions
from specrunner.adapters.langchain.graph_agent import GraphAgent
from specrunner.adapters.langchain.runnable_agent import RunnableAgent, is_agent
from specrunner.adapters.langchain.scripted_model import ScriptedModel
from specrunner.adapters.langchain.server import Server
from specrunner.adapters.langchain.tool_agent import ToolAgent, as_tool
from specrunner.adapters.langchain.warm_up import warm_up
from specrunner.adapters.parts import find_parts
from specrunner.adapters.run_config import run_config
from specrunner.harness.project import Project
from specrunner.harness.user_imports import resolve
from specrunner.spec.test import Plan

_PROVIDER = (
    "(azure_)?(openai|anthropic|google|gemini|aws|ollama|groq|mistral|cohere|deepseek|fireworks|together|xai"
    "|huggingface|openrouter|perplexity|nvidia|ibm)"
)


_MODELS = (BaseLanguageModel, Embeddings)


class LangChain(Adapter):
    """LangChain and LangGraph."""

    followed = ("langchain", "langgraph", "deepagents")
    add_part, tools_named = staticmethod(parts.add_part), staticmethod(parts.tools_named)
    is_agent, run_config = staticmethod(is_agent), staticmethod(run_config)
    connect, check_model = staticmethod(real_models.connect_for_data), staticmethod(real_models.with_real_keys)
    warm_up, set_tracing = staticmethod(warm_up), staticmethod(tracing.set_tracing)
    connect_in_place = staticmethod(real_models.connect_in_place)
    from_input, as_messages = staticmethod(messages.from_input), staticmethod(messages.as_messages)
    to_message = staticmethod(messages.to_message)

    def load(self, agent: Any, project: Project) -> Agent:
        while type(agent) is RunnableBinding and isinstance(agent.bound, Pregel) and not agent.kwargs:
            agent = agent.bound.with_config(agent.config)
        is_compiled = not isinstance(agent, StateGraph)
        agent = agent if is_compiled else agent.compile()
        found = find_parts(agent, [self])
        loaded = GraphAgent(agent, found, project) if isinstance(agent, Pregel) else RunnableAgent(agent, found)
        loaded.is_given_memory = not is_compiled
        return loaded

    @asynccontextmanager
    async def serve(self, factory: Any, project: Project, plan: Plan, test_name: str) -> AsyncIterator[Agent]:
        """The agent that a factory of a langgraph.json builds for the first turn."""
        server = Server(project, plan, test_name, factory)
        async with server.first_graph() as graph:
            yield GraphAgent(graph, find_parts(graph, [self]), project, server)

    def load_tool(self, found: Any, project: Project) -> Agent:
        tool = as_tool(found)
        return ToolAgent(tool, find_parts(tool, [self]), project)

    def build_agent(self, model: str, tools: list[str], middleware: list[str], system_prompt: str | None) -> Any:
        def each_of(references: list[str]) -> list[Any]:
            lists = (each if isinstance(each, list | tuple) else [each] for each in map(resolve, references))
            return [each for items in lists for each in items]

        layers = [each() if isinstance(each, type) else each for each in each_of(middleware)]
        own = list(map(as_tool, each_of(tools)))
        return versions.create_agent(self.factory_argument("model", model), own, system_prompt, layers)

    def factory_argument(self, name: str, model: str) -> Any:
        """`model` is the real one that the spec names, as JSON, if it names one."""
        if name in ("model", "llm"):
            return real_models.build(json.loads(model)) if model else ScriptedModel()
        return InMemorySaver() if name == "checkpointer" else InMemoryStore()

    def is_about_a_model(self, error: BaseException) -> bool:
        """Whether an import failed because a real model lacks its key or its package."""
        if isinstance(error, KeyError):
            return re.fullmatch(rf"(?i){_PROVIDER}\w*_key", str(*error.args[:1])) is not None
        if isinstance(error, ModuleNotFoundError):
            return re.match(f"langchain_{_PROVIDER}", error.name or "") is not None
        return any(
            frame.f_code.co_name == "init_chat_model"
            or (frame.f_code.co_name == "__init__" and isinstance(frame.f_locals.get("self"), _MODELS))
            for frame, _ in traceback.walk_tb(error.__traceback__)
        )

    def is_pause(self, error: BaseException) -> bool:
        return isinstance(error, GraphInterrupt)
