"""The RunnableConfig of a test."""

from typing import Any

from specrunner.matchers.values import settle
from specrunner.spec.test import Plan


def run_config(plan: Plan, test_name: str, thread: str) -> Any:
    config: dict[str, Any] = {"run_name": test_name, "configurable": {"thread_id": thread}}
    if typed := plan.config:
        given = {name: settle(getattr(typed, name)) for name in typed.model_fields_set}
        configurable = config["configurable"] | given.pop("configurable", {})
        config |= given | {"configurable": configurable | ({} if thread == "main" else {"thread_id": thread})}
    return config
