from typing import Annotated, Any

from pydantic import Field

from specrunner.checks.check import Findings, check, unknown_names
from specrunner.matchers.data import ABSENT, Data, at_path, data_miss
from specrunner.matchers.model import Phrase
from specrunner.phrasing import listed, quoted
from specrunner.result import Finding
from specrunner.signals import Signal
from specrunner.transcript import Transcript
from specrunner.tree import KEY


def _briefly(value: Any) -> Any:
    """Messages by who said what. Their ids and metadata would bury that, and differ on each run."""
    items = value if isinstance(value, list) else ()
    if items and all(isinstance(each, dict) and {"role", "content", "id"} <= each.keys() for each in items):
        return Phrase(listed(f"{each['role']} {quoted(each['content'])}" for each in value))
    return value


@check(example="{messages: {$length: 4}, messages.-1.role: assistant}", needs=Signal.STATE)
def state(expected: Annotated[dict[str, Data], Field(min_length=1)], seen: Transcript) -> Findings:
    """Values in the graph's state, by dotted path. A number picks from a list: 0 is the first item, -1 the last."""
    if seen.state is None:
        yield Finding("the agent has no state to look at")
        return
    for path, pattern in expected.items():
        value, hint = at_path(seen.state, path)
        if miss := data_miss(pattern, value):
            yield (
                Finding(f"the state has no {path}", (path, KEY), hint=hint)
                if value is ABSENT
                else miss._replace(actual=_briefly(miss.actual)).finding(path, path)
            )
        elif value is ABSENT and seen.known_keys and path not in seen.known_keys:
            yield from unknown_names([(path.partition(".")[0], (path, KEY))], seen.known_keys, "state key")
