"""The adapter for LangChain and LangGraph, and the only code that imports them."""

from specrunner.adapters.features import Kind, all_but

KINDS = (Kind("LangChain, LangGraph", all_but()),)
