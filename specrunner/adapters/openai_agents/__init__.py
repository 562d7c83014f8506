"""The adapter for the OpenAI Agents SDK."""

from specrunner.adapters.features import Feature, Kind, all_but

KINDS = (Kind("OpenAI Agents SDK", all_but(Feature.NODES, Feature.STORE)),)
