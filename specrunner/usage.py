"""Mistakes on the command line, and limits of the machine."""

import errno

_REMEDIES = {
    errno.EMFILE: "Raise the limit with ulimit -n, or run fewer tests at once with -j.",
    errno.ENOSPC: "Free some space, in the folder for temporary files too.",
    errno.EAGAIN: "Raise the limit on processes with ulimit -u, or run fewer tests at once with -j.",
    errno.ENOMEM: "Run fewer tests at once with -j.",
}


class BadUsage(Exception):
    """The command cannot be carried out as given. Its message is shown as it is, and the exit code is 2."""


def what_ran_out(error: OSError) -> str:
    """What the operating system refused, and what to do about it."""
    where = f" ({error.filename})" if error.filename else ""
    return f"{error.strerror or error}{where}. {_REMEDIES.get(error.errno or 0, '')}".rstrip()
