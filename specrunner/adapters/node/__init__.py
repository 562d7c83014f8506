"""The adapter for TypeScript and JavaScript. Its driver runs the agent in the project's own Node."""

from specrunner.adapters.features import Feature, Kind, all_but

_OF_A_GRAPH = (Feature.STATE, Feature.NODES, Feature.STORE)
KINDS = (Kind("LangChain JS, LangGraph JS", all_but()), Kind("Vercel AI SDK", all_but(*_OF_A_GRAPH)))
