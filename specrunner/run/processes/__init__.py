"""Starts the worker processes, and gives them their jobs."""
