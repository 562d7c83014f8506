"""Breaks an agent on purpose, to see whether its tests notice."""
