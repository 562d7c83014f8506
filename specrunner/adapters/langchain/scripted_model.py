"""The model that a factory is handed when no real one is named."""

from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from specrunner.harness import hooks


class ScriptedModel(BaseChatModel):
    """A chat model with no provider. The patches answer for it, as for any other."""

    model_name: str = "scripted"

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Sequence[Any], *, tool_choice: str | None = None, **kwargs: Any) -> Any:
        return self.bind(tools=list(map(_described, tools)), tool_choice=tool_choice, **kwargs)

    def _generate(self, messages: Any, stop: Any = None, run_manager: Any = None, **kwargs: Any) -> Any:
        hooks.stop_for_own_fault("chat models are no longer answered at _generate")

    _agenerate = _stream = _astream = _generate


def _described(tool: Any) -> Any:
    """An agent binds its tools again for every call. The tool is kept, so that its id is not used twice."""
    if not isinstance(tool, BaseTool):
        return convert_to_openai_tool(tool)
    known, key = hooks.cache(), (id(tool), tool.name, tool.description, id(tool.args_schema))
    if key not in known:
        known[key] = convert_to_openai_tool(tool), tool, tool.args_schema
    return known[key][0]
