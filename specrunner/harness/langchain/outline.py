"""Describes a built agent, for `inspect`, `init` and coverage."""

from collections.abc import Callable
from typing import Any

from specrunner.harness.langchain import routes
from specrunner.harness.langchain.agent import Built
from specrunner.harness.langchain.requests import model_name
from specrunner.harness.langchain.tool_driver import outline_of
from specrunner.transcript import Outline


def outline(built: Built) -> Outline:
    graph, shape = built.subject, built.shape
    tools = tuple(map(outline_of, built.anatomy.tools.values()))
    models = tuple(dict.fromkeys(f"{model_name(model)} ({type(model).__name__})" for model in built.anatomy.models))
    if shape is None:
        return Outline(tools, models, input=_if_possible(lambda: graph.get_input_jsonschema()) or {})
    edges = routes.declared(graph)
    described = _if_possible(graph.get_input_jsonschema) or {}
    keys = {key: described.get("properties", {}).get(key, {}) for key in shape.input_keys or () if shape.has_state}
    taken = {"properties": keys, "$defs": described.get("$defs", {})} if keys else described
    return Outline(tools, models, shape.nodes, tuple(edges), taken, _if_possible(graph.get_context_jsonschema) or {})


def _if_possible(describe: Callable[[], Any]) -> Any:
    """A state may hold types that have no JSON Schema. The agent still runs."""
    try:
        return describe()
    except Exception:
        return None
