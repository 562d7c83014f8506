"""Saves time: half of the tasks that the SDK starts in a run are for hooks and tools that the agent does not have."""

import asyncio
import inspect
from typing import Any

_FOR_EACH_CALL = ("computer_actions", "custom_tool_calls", "shell_calls", "apply_patch_calls", "local_shell_calls")
_ON_LISTS = {f"execute_{each}" for each in _FOR_EACH_CALL}


def schedule(original: Any, work: Any) -> Any:
    if not inspect.iscoroutine(work) or not work.cr_frame.f_globals["__name__"].startswith("agents."):
        return original(work)
    name, given = work.__qualname__, work.cr_frame.f_locals
    name = getattr(given["callback"], "__qualname__", "") if name == "_invoke_if_active" else name
    has_no_calls = name in _ON_LISTS and given.get("calls", given.get("actions")) == []
    if not (has_no_calls or name.startswith(("noop_coroutine", "RunHooksBase.on_"))):
        return original(work)
    work.close()
    done = asyncio.get_running_loop().create_future()
    done.set_result([] if has_no_calls else None)
    return done
