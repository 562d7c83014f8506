"""The adapter for CrewAI."""

from specrunner.adapters.features import Feature, Kind, all_but

KINDS = (Kind("CrewAI", all_but(Feature.PAUSES, Feature.NODES, Feature.STORE)),)
