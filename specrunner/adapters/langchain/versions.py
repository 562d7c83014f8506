"""What differs between the versions of LangChain and LangGraph that apps run on."""

import inspect
from typing import Any

import langchain_core
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.pregel import Pregel
from langgraph.types import Command, Interrupt

from specrunner.harness import hooks
from specrunner.harness.user_imports import CannotLoad

HAS_CONTEXT = hasattr(Pregel, "context_schema")
"""From LangGraph 0.6."""
IS_BEFORE_1 = langchain_core.__version__.startswith("0.")
_HAS_PAUSE_IDS = hasattr(Interrupt, "interrupt_id")


def create_agent(model: Any, tools: list[Any], prompt: str | None, middleware: list[Any]) -> Any:
    if not IS_BEFORE_1:
        from langchain.agents import create_agent

        return create_agent(model, tools, system_prompt=prompt, middleware=middleware)
    if middleware:
        raise CannotLoad(
            f"middleware needs LangChain 1.0 or later, and langchain-core {langchain_core.__version__} is installed"
        )
    from langgraph.prebuilt import create_react_agent

    return create_react_agent(model, tools, prompt=prompt)


def input_schema(builder: Any) -> Any:
    return getattr(builder, "input_schema", None) or builder.input


def context_schema(graph: Any) -> Any:
    return graph.context_schema if HAS_CONTEXT else vars(graph).get("config_type")


def pause_id(pause: Any) -> str:
    """LangGraph 0.3 knows a pause by its task. A NodeInterrupt has no id there, and takes no answer."""
    if HAS_CONTEXT:
        return str(pause.id)
    if not pause.ns:
        return ""
    return str(pause.interrupt_id if _HAS_PAUSE_IDS else pause.ns[-1].partition(":")[2])


def resume_with(answers: dict[str, Any]) -> Any:
    """The input that answers these pauses, or goes on from a breakpoint. In 0.3, no id reaches into a subgraph."""
    if not answers:
        return None
    return Command(resume=answers if _HAS_PAUSE_IDS or len(answers) > 1 else next(iter(answers.values())))


def serializer(pickles: bool) -> JsonPlusSerializer:
    knows_pickle = "pickle_fallback" in inspect.signature(JsonPlusSerializer).parameters
    return JsonPlusSerializer(pickle_fallback=pickles) if knows_pickle else JsonPlusSerializer()


def as_in_a_run(store: Any, checkpointer: Any) -> dict[str, Any]:
    """The configurable values under which a running graph has these."""
    if not HAS_CONTEXT:
        return {"__pregel_store": store, "__pregel_checkpointer": checkpointer}
    from langgraph.runtime import Runtime

    return {"__pregel_runtime": Runtime(store=store), "__pregel_checkpointer": checkpointer}


def note_named(graph: Any) -> None:
    if IS_BEFORE_1 and graph.name != "LangGraph":
        hooks.cache().setdefault(note_named, {})[id(graph)] = graph


def agent_of(task: Any) -> str | None:
    """Before LangChain 1, only an agent's graph knows its name."""
    if not IS_BEFORE_1:
        return task.config["metadata"].get("lc_agent_name")  # type: ignore[no-any-return]
    graphs = list(hooks.cache().get(note_named, {}).values())
    return next((each.name for each in graphs if getattr(each.nodes.get(task.name), "node", None) is task.proc), None)


def listeners_of(task: Any) -> list[str]:
    """Early in 0.3, a node announces its end under its own name, and the nodes that follow it listen for that."""
    send = task.config["configurable"]["__pregel_send"]
    nodes: Any = next((each.mapping for each in getattr(send, "args", ()) if hasattr(each, "mapping")), {})
    return [name for name, node in nodes.items() if task.name in node.triggers and name != "__start__"]
