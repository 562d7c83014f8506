"""Another program knows nothing of the test's layer, so it works in a copy of the project and the home folder."""

import os
import re
from collections.abc import Callable

from specrunner.intercept.files.copies import copy_roots
from specrunner.intercept.files.layer import changing

# A virtual environment knows its own place.
_STAY = ("PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONHOME")


def in_a_copy(
    folder: str, words: list[str], variables: dict[str, str], without_keys: Callable[[str], str]
) -> tuple[str, list[str], dict[str, str]]:
    """The working folder, the words of a command and its environment, as the child is to get them."""
    with changing() as layer:
        if not layer.roots:
            return folder, words, variables
        copy_roots(layer, without_keys)
        project, folder = layer.roots[0], layer.resolve(folder)
        spelt = re.escape(project).replace(r"\\", r"[\\/]") if os.name == "nt" else re.escape(project)
        named = re.compile(rf"(?<![\w./-]){spelt}(?![\w.-])", re.IGNORECASE if layer.ignores_case else 0)

        def in_text(text: str) -> str:
            # From a copy, `..` may lead somewhere else.
            text = os.path.normpath(text) if named.match(text) and ".." in text and " " not in text else text
            return named.sub(lambda _: layer.find(project), text)

        def moved(word: str) -> str:
            if (os.path.isabs(word) or word.startswith("..")) and not named.match(os.path.normpath(word)):
                path = layer.resolve(os.path.normpath(os.path.join(folder, word)), follows=False)
                if layer.is_private(place := layer.place_or_link(path)) and layer.covers(path):
                    return place + os.sep * word.endswith(os.sep)
                if word.startswith("..") and " " not in word:
                    return layer.find(path)
            return in_text(word)

        program = words[0] if os.path.isabs(words[0]) and os.path.isfile(words[0]) else moved(words[0])
        home = {"HOME": moved(variables["HOME"])} if "HOME" in variables else {}
        variables = {name: value if name in _STAY else in_text(value) for name, value in variables.items()} | home
        # In a copy of the project, uv would point the user's own environment at that copy.
        return layer.place_or_link(folder), [program, *map(moved, words[1:])], variables | {"UV_NO_SYNC": "1"}
