"""The RunnableConfig of a test."""

from typing import Any

from specrunner.adapters.arguments import parameters_of
from specrunner.matchers.values import settle
from specrunner.spec.test import Plan


def run_config(plan: Plan, test_name: str, thread: str) -> Any:
    config: dict[str, Any] = {"run_name": test_name, "configurable": {"thread_id": thread}}
    if typed := plan.config:
        given = {name: settle(getattr(typed, name)) for name in typed.model_fields_set}
        configurable = config["configurable"] | given.pop("configurable", {})
        config |= given | {"configurable": configurable | ({} if thread == "main" else {"thread_id": thread})}
    return config


def takes_config(function: Any) -> bool:
    """A `config` of the team's own type is not the run's."""
    if (config := parameters_of(function).get("config")) is None:
        return False
    return wants_config(function) or config.annotation is config.empty or "dict" in str(config.annotation).lower()


def wants_config(function: Any) -> bool:
    """Any other gets it only when the spec sets a config."""
    return "RunnableConfig" in str(parameters_of(function)["config"].annotation)
