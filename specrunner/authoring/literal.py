"""Keeps data from being read as a template when it is written into a spec."""

import base64
import math
import re
from typing import Any

from specrunner.load.variables import has_placeholder
from specrunner.tree import Bare, Cell, read_unquoted


def literal(value: Any) -> Any:
    """Data as it must be typed to mean itself."""
    if isinstance(value, dict):
        return {_escaped(str(key)): literal(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(literal, value))
    if isinstance(value, Bare | Cell) and isinstance(bare := read_unquoted(str(value)), Bare):
        return bare
    if isinstance(value, str):
        return _escaped(str(value))
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return "always" if value == math.inf else value


def _escaped(text: str) -> str:
    if not has_placeholder(text):
        return text
    # Jinja would end the block at the first, and turn the second into a line feed.
    text = re.sub(r"%(?=[-+]?\s*endraw)|\r", lambda found: f"{{% endraw %}}{{{{ {found[0]!r} }}}}{{% raw %}}", text)
    return f"{{% raw %}}{text}{{% endraw %}}"
