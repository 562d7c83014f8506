"""Answers the kernel's questions about the files that native code and child processes are about to change."""

import os
import re

from specrunner.intercept.files import links
from specrunner.intercept.files.layer import CACHES, Layer, is_within
from specrunner.seccomp import Change
from specrunner.worker.attempts import take_roots

# What programs keep for themselves in the home folder, and are slow to make again.
_IN_THE_HOME = re.compile(r"/(\.cache|\.npm|\.bun|\.nv|\.duckdb|\.local/(share|state)/(uv|pnpm))(/|$)")
_ANYWHERE = re.compile(r"/node_modules/\.cache(/|$)|/\.?venv/\.lock$")


class FileGuard:
    """The rules for the processes of one agent."""

    def __init__(self, scratch: str, host: int) -> None:
        self._scratch, self._host = os.path.realpath(scratch), host
        self._layer, self._home = Layer(), ""

    def damage(self, change: Change) -> str | None:
        """The user's file that this would change. One that a private copy only links to is copied first."""
        if not self._layer.roots and (said := take_roots(self._scratch, self._host)):
            roots, temporary, self._home = said
            self._layer = Layer(roots, self._scratch, temporary=temporary)
        if not (change.if_there or change.if_missing) and is_within(change.path, self._scratch):
            # A program that entered a link would from then on work in the user's own folder.
            links.unfold(change.path)
        # These mean something else in each process.
        if change.path.startswith(("/dev/", "/proc/", "/sys/")) or not (path := self._changed_file(change)):
            return None
        if is_within(change.path, self._scratch) and path != change.path:
            links.unfold(change.path if change.follows else os.path.dirname(change.path.rstrip("/")))
            path = self._changed_file(change)
        return path if path and self._layer.covers(path) else None

    def _changed_file(self, change: Change) -> str | None:
        """None for a cache, and for a call that fails or does nothing anyway, as in `mkdir -p`."""
        folder, name = os.path.split(change.path.rstrip("/"))
        path = os.path.realpath(change.path) if change.follows else os.path.join(os.path.realpath(folder), name)
        if CACHES.search(path) or _ANYWHERE.search(path) or _IN_THE_HOME.match(path.removeprefix(self._home)):
            return None
        if os.path.lexists(path):
            return path if change.if_there and (os.path.isfile(path) or not change.follows) else None
        return path if change.if_missing and os.path.isdir(os.path.dirname(path)) else None
