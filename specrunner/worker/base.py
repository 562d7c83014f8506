"""A process that has imported an agent's libraries, and none of the user's code."""

import gc
from dataclasses import replace

from specrunner.intercept.waiting import has_a_child
from specrunner.worker.isolation.restore import RestorableSnapshot
from specrunner.worker.isolation.snapshot import Snapshot
from specrunner.worker.isolation.unload import LibrarySnapshot
from specrunner.worker.libraries import Definitions, import_ahead
from specrunner.worker.preparation import is_self_contained, open_handles
from specrunner.worker.protocol import Prepare


class Base:
    """This process as it is now, just after those imports."""

    def __init__(self, order: Prepare) -> None:
        self._last_step, self._handles = order.steps[-1], open_handles()
        self.definitions = Definitions()
        self._libraries = LibrarySnapshot() if order.restores else None
        self.can_unload = order.restores
        gc.freeze()

    def add(self, libraries: list[str]) -> bool:
        """Before a fork. It gives whether this process can still be forked."""
        handles = open_handles()
        return not import_ahead([replace(self._last_step, modules=libraries)], lambda: is_self_contained(handles))

    def sees_all_of(self, agent: Snapshot | None) -> bool:
        return bool(self._libraries and isinstance(agent, RestorableSnapshot) and self._libraries.sees_all_of(agent))

    def unload(self) -> bool:
        assert self._libraries
        return not has_a_child() and self._libraries.unload() and is_self_contained(self._handles)
