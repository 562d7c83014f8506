"""Test LangChain and LangGraph agents by writing YAML."""

__version__ = "0.1.0"
