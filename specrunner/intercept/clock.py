"""The agent's clock."""

import time
from datetime import datetime

from specrunner.patches import Patch

PATCHES: list[Patch] = []
real_seconds = time.perf_counter


def begin(now: datetime | None) -> None:
    """Before the agent's import, and before each test."""


def end() -> None:
    """After each test."""
