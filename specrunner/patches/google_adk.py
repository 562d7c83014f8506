"""The patches of Google's Agent Development Kit."""

from specrunner.patches.patch import Patch

_OURS, _FLOWS = "adapters.google_adk.adapter", "google.adk.flows.llm_flows"
PATCHES = [
    Patch(f"{_FLOWS}.base_llm_flow:BaseLlmFlow._call_llm_async", f"{_OURS}:call_model"),
    Patch("google.adk.tools:BaseTool", alter=f"{_OURS}:see_every_tool"),
    Patch("google.adk.tools:FunctionTool._invoke_callable", f"{_OURS}:gate_function"),
    Patch("google.adk.tools:FunctionTool._run_generator_as_node", f"{_OURS}:gate_generator"),
    Patch("google.adk.tools:BaseTool._get_declaration"),
]
