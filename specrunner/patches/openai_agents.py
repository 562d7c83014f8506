"""The patches of the OpenAI Agents SDK."""

from specrunner.patches.patch import Patch

_OURS, _RUN = "adapters.openai_agents.adapter", "agents.run_internal"
PATCHES = [
    Patch("agents.tracing.provider:DefaultTraceProvider.set_disabled", f"{_OURS}:keep_tracing_off"),
    Patch("agents.run:run_single_turn", f"{_OURS}:run_turn"),
    Patch(f"{_RUN}.run_loop:run_single_turn_streamed", f"{_OURS}:run_turn"),
    Patch(f"{_RUN}.turn_resolution:execute_handoffs", f"{_OURS}:hand_off"),
    Patch(f"{_RUN}.tool_execution:_invoke_function_tool_with_metadata", f"{_OURS}:invoke_tool"),
    Patch("agents.tool:_normalize_function_tool_callable", f"{_OURS}:gate_function"),
    Patch("agents.tool:_FailureHandlingFunctionToolInvoker.__init__", f"{_OURS}:gate_other_tool"),
    Patch("agents.tool:_FUNCTION_TOOL_WRAPPED_CALLABLE_MARKER"),
    Patch("agents:FunctionTool._mcp_server_ref"),
    Patch("agents:Handoff._agent_ref"),
]
