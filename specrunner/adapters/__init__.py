"""Connects each kind of agent to the engine."""
