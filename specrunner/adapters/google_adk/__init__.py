"""The adapter for Google's Agent Development Kit."""

from specrunner.adapters.features import Feature, Kind, all_but

KINDS = (Kind("Google ADK", all_but(Feature.NODES, Feature.STORE)),)
