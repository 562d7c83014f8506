"""A line that shows that a long step is going on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from specrunner.report.lines import one_line
from specrunner.report.terminal import Terminal


@contextmanager
def progress(terminal: Terminal, title: str) -> Iterator[Callable[[], None]]:
    """Gives a function that adds a dot."""
    terminal.write(f"{one_line(title)} ")
    yield lambda: terminal.write(".")
    terminal.write("\n")
