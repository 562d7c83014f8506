"""The patches of Pydantic AI."""

from specrunner.patches.patch import Patch

_OURS = "adapters.pydantic_ai.adapter"
PATCHES = [
    Patch("pydantic_ai:Agent.iter", f"{_OURS}:iterate"),
    Patch("pydantic_ai.models:Model.prepare_request", f"{_OURS}:note_output_tools"),
    Patch("pydantic_ai.tool_manager:ToolManager._raw_execute", f"{_OURS}:execute_tool"),
    Patch("pydantic_ai.tool_manager:ToolManager.execute_output_tool_call", f"{_OURS}:execute_tool"),
    Patch("pydantic_ai._output:execute_output_function", f"{_OURS}:gate_output_function"),
    Patch("pydantic_ai:FunctionToolset.call_tool", f"{_OURS}:gate_function"),
    Patch("pydantic_ai:AbstractToolset", alter=f"{_OURS}:gate_later_toolsets"),
    Patch("pydantic_ai._output:OutputToolset.tool_defs"),
]
