"""The patches of CrewAI."""

from specrunner.patches.patch import Patch

_OURS, _TOOLS, _STRUCTURED = "adapters.crewai.adapter", "crewai.tools.base_tool", "crewai.tools.structured_tool"
PATCHES = [
    Patch("os:environ", alter="adapters.telemetry:turn_off"),
    Patch("crewai.execution:_start_tracing", "adapters.telemetry:skip"),
    Patch("crewai.hooks.dispatch:_global_hooks"),
    *(Patch(f"crewai:Agent.{name}", f"{_OURS}:work") for name in ("execute_task", "kickoff")),
    *(Patch(f"crewai:Agent.{name}", f"{_OURS}:work_async") for name in ("aexecute_task", "kickoff_async")),
    *(Patch(f"{_TOOLS}:BaseTool.{name}") for name in ("_run", "_arun")),
    Patch(f"{_TOOLS}:BaseTool.to_structured_tool", f"{_OURS}:prepare_tool"),
    *(Patch(f"{_TOOLS}:{kind}.run", f"{_OURS}:run_tool") for kind in ("BaseTool", "Tool")),
    *(Patch(f"{_TOOLS}:{kind}.arun", f"{_OURS}:run_tool_async") for kind in ("BaseTool", "Tool")),
    Patch(f"{_STRUCTURED}:CrewStructuredTool.invoke", f"{_OURS}:invoke_tool"),
    Patch(f"{_STRUCTURED}:CrewStructuredTool.ainvoke", f"{_OURS}:invoke_tool_async"),
]
