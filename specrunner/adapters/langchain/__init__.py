"""The adapter for LangChain and LangGraph, and the only code that imports them."""
