"""Finds an agent, and learns what it is made of and what it needs to run."""
