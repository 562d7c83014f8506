"""The adapter for Pydantic AI."""

from specrunner.adapters.features import Feature, Kind, all_but

KINDS = (Kind("Pydantic AI", all_but(Feature.NODES, Feature.STORE)),)
