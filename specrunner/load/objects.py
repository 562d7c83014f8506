"""An argument that is one of the team's own objects. It is written as an agent is: {build, args, call}."""

from collections.abc import Callable
from typing import Any

from specrunner.load.references import absolute_reference
from specrunner.spec.settings import ObjectAgent
from specrunner.spec.test import Plan
from specrunner.spec.web import WebAgent
from specrunner.tree import KeyPath

_KEYS = frozenset(ObjectAgent.model_fields)


def is_object(value: Any) -> bool:
    if not (isinstance(value, dict) and value.keys() <= _KEYS and isinstance(value.get("args", {}), dict)):
        return False
    where, _, name = str(value.get("build", "")).rpartition(":")
    return bool(where) and all(map(str.isidentifier, name.split(".")))


def resolve_objects(plan: Plan, folder: Callable[..., str]) -> None:
    """Make their paths absolute. `folder` is that of the file in which a place of the test was written."""

    def visit(value: Any, at: KeyPath) -> None:
        if is_object(value) and value["build"].rpartition(":")[0].lower().endswith(".py"):
            value["build"] = absolute_reference(value["build"], folder(*at))
        for step, each in value.items() if isinstance(value, dict) else enumerate(value if type(value) is list else ()):
            visit(each, (*at, step))

    inputs: list[tuple[Any, KeyPath]] = [(turn.input, ("turns", i, "input")) for i, turn in enumerate(plan.turns or ())]
    args = plan.agent.args if isinstance(plan.agent, ObjectAgent | WebAgent) else None
    for given, at in (*inputs, (plan.input, ("input",)), (args, ("agent", "args"))):
        for key, value in given.items() if isinstance(given, dict) else ():
            visit(value, (*at, key))
