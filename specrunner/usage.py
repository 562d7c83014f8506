"""Mistakes on the command line."""


class BadUsage(Exception):
    """The command cannot be carried out as given. Its message is shown as it is, and the exit code is 2."""
