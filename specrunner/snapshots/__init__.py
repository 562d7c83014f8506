"""Snapshots: all that an agent sent and did in a test, as text that is the same on every run."""
