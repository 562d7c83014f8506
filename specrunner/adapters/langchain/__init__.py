"""The only code that imports LangChain or LangGraph."""
