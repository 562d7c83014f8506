"""The checks that describe what one turn did."""

from typing import Any

from specrunner.authoring.freeze_script import Steadiness
from specrunner.matchers.data import Operators
from specrunner.transcript import ToolRun, Transcript

_OPERATOR_NAMES = {name.rstrip("_") for name in Operators.model_fields}


def checks_of(seen: Transcript, steadiness: Steadiness) -> dict[str, Any]:
    checks: dict[str, Any] = {}
    if seen.answer and steadiness.holds(seen.answer):
        checks["answer"] = seen.answer
    if seen.structured and steadiness.holds(seen.structured):
        checks["structured"] = _exactly(seen.structured)
    checks["model_calls"] = len(seen.model_calls)
    if seen.tool_calls:
        checks["trajectory"] = [_call(each.name, each.args) for each in seen.tool_calls]
    checks["executed"] = [_run(each, steadiness) for each in seen.tool_runs]
    if seen.model_calls:
        first = seen.model_calls[0]
        system = {"system": first.system} if first.system and steadiness.holds(first.system) else {}
        checks["sent"] = {"call": "first", **system, "tools": list(first.tools)}
    if seen.pauses:
        value = seen.pauses[0].value
        checks["interrupt"] = {"value": _exactly(value)} if value and steadiness.holds(value) else True
    return checks


def _call(name: str, args: Any) -> dict[str, Any]:
    return {"name": name, **({"args": _exactly(args)} if args and isinstance(args, dict) else {})}


def _run(run: ToolRun, steadiness: Steadiness) -> dict[str, Any]:
    result = {"result": run.result} if run.result and steadiness.holds(run.result) else {}
    return _call(run.name, run.args if steadiness.holds(run.args) else None) | result


def _exactly(data: Any) -> Any:
    return {"$equals": data} if _reads_as_operators(data) else data


def _reads_as_operators(data: Any) -> bool:
    if isinstance(data, dict):
        is_ambiguous = bool(data) and (data.keys() <= _OPERATOR_NAMES or any(key.startswith("$") for key in data))
        return is_ambiguous or any(map(_reads_as_operators, data.values()))
    return isinstance(data, list) and any(map(_reads_as_operators, data))
