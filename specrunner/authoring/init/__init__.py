"""Writes a first spec for an agent."""
