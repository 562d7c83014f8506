"""The adapter for plain Python functions."""

from specrunner.adapters.features import Feature, Kind, all_but

_LACKING = (Feature.MCP, Feature.AGENT_NAMES, Feature.PAUSES, Feature.NODES, Feature.STORE)
KINDS = (Kind("Python function", all_but(*_LACKING)),)
