"""How a patch is described."""

from typing import NamedTuple


class Patch(NamedTuple):
    """One place in a library. With neither `replace` nor `alter`, it only has to be there."""

    target: str
    replace: str = ""
    """A function of ours that is called in the target's place, with the target as its first argument."""
    alter: str = ""
    """A function of ours that is given the target, and changes it."""
    if_imported: bool = False
    """The library need not be installed."""
    if_present: bool = False
    """Not every operating system or version has it."""
    saves_time: bool = False
    """Tests run just as well without it."""
    older: tuple[str, ...] = ()
    """Where older versions of the library have the target."""
