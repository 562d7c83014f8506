"""What each kind of agent offers to a spec. The package of each adapter declares its own, as `KINDS`."""

from enum import Enum
from typing import NamedTuple


class Feature(Enum):
    """A row of the table in docs/frameworks.md."""

    SCRIPTS = "`responses`, `sent`, `trajectory` and the counts"
    TOOL_RUNS = "`executed` and `tool_mocks`"
    TOOL_MESSAGES = "`tool_messages`"
    MCP = "`executed` and `tool_mocks` for MCP tools"
    TURNS = "`turns`"
    STREAM = "`streamed`"
    STRUCTURED = "`structured`"
    AGENT_NAMES = "Hand-offs and `when: {agent}`"
    CONTEXT = "`context`"
    STATE = "`state`"
    PAUSES = "`interrupt` and `resume`"
    NODES = "`nodes`"
    STORE = "`store`"


class Kind(NamedTuple):
    """A column of that table. The tests in tests/system/frameworks hold the adapter to it."""

    title: str
    features: frozenset[Feature]


def all_but(*lacking: Feature) -> frozenset[Feature]:
    return frozenset(Feature).difference(lacking)
