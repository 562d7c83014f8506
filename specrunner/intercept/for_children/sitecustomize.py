"""Python runs this at the start of a child process of the agent. It needs nothing but the standard library.

It keeps load_dotenv(override=True) from putting a real key in place of its placeholder.
"""

import importlib
import os
import sys


class _Environ(os._Environ):  # type: ignore[type-arg]
    """An environment whose placeholders stay."""

    def __setitem__(self, name: str, value: str) -> None:
        is_from_a_file = sys._getframe(1).f_globals.get("__name__", "").startswith("dotenv")
        if not (is_from_a_file and self.get("SPECRUNNER_PLACEHOLDER", "\0") in self.get(name, "")):
            super().__setitem__(name, value)


os.environ.__class__ = _Environ
# The one that this file has hidden, if there is one. Python does not mind when there is none.
sys.path[:] = [each for each in sys.path if each != os.path.dirname(__file__)]
_this = sys.modules.pop(__name__)
importlib.import_module(__name__)
