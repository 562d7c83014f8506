"""The real keys that a child could be given, or could load from a .env file for itself."""

import io
import os
from collections.abc import Mapping

from specrunner import masking
from specrunner.intercept import environment
from specrunner.load.find import folders_above
from specrunner.masking import PLACEHOLDER

_HOOKS = os.path.join(os.path.dirname(__file__), "for_children")
_SHORTEST_WITHIN_TEXT = 8


class Keys:
    """Those of one child."""

    def __init__(self, given: dict[str, str], words: list[str], folder: str) -> None:
        self._given = given
        scripts = (os.path.join(folder, word) for word in words if word.endswith((".py", ".js", ".ts")))
        folders = {each: None for start in (folder, *map(os.path.dirname, scripts)) for each in folders_above(start)}
        self._stand_ins: dict[str, str] = {}
        self._on_disk: dict[str, str] = {}
        # The nearest file has the last word.
        for each in reversed(folders):
            self._on_disk |= self._learn(environment.read_dotenv(each, ".env"))
        self._learn(os.environ)
        self._learn(given)

    def _learn(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Gives those that hold a secret, as the child is to get them. An address keeps its host."""
        masking.learn(variables)
        # What a spec sets under env is passed on purpose.
        on_purpose, found = environment.given_by_spec().values(), {}
        for name, value in variables.items():
            if value in on_purpose:
                continue
            if masking.is_secret_variable(name, value):
                found[name] = self._stand_ins[value] = PLACEHOLDER
            elif not os.path.exists(value) and (masked := masking.mask(value)) != value:
                found[name] = self._stand_ins[value] = masked.replace(masking.MASK, PLACEHOLDER)
        return found

    def hidden(self, text: str) -> str:
        for value in sorted(self._stand_ins, key=len, reverse=True):
            if text == value or len(value) >= _SHORTEST_WITHIN_TEXT:
                text = text.replace(value, self._stand_ins[value])
        return text

    def hidden_in_dotenv(self, text: str) -> str:
        """A line is written afresh, as quotes and escapes may spell a value in many ways."""
        from dotenv.parser import parse_stream

        lines = []
        for each in parse_stream(io.StringIO(text)):
            line = each.original.string
            if each.key and each.value and (stand_in := self._learn({each.key: each.value}).get(each.key)):
                value = stand_in if stand_in == PLACEHOLDER else "'{}'".format(stand_in.replace("'", r"\'"))
                line = f"{line[: line.index(each.key)]}{each.key}={value}\n"
            elif not each.key:
                # An old key may be left in a comment.
                line = masking.mask(line)
            lines.append(line)
        return self.hidden("".join(lines))

    def environment(self) -> dict[str, str]:
        # A variable that is set comes before one in a .env file.
        variables = {name: environment.given_by_spec().get(name, each) for name, each in self._on_disk.items()}
        variables |= {name: self.hidden(value) for name, value in self._given.items()}
        if self._on_disk:
            paths = filter(None, (_HOOKS, variables.get("PYTHONPATH")))
            variables |= {"PYTHONPATH": os.pathsep.join(paths), "SPECRUNNER_PLACEHOLDER": PLACEHOLDER}
        return variables
