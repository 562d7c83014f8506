"""Tells whether a test has left something behind in its process."""
