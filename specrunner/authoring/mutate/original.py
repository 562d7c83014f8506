"""A test as the user wrote it, so that a suggestion can be tried just as it would be pasted."""

from typing import Any

from specrunner.load.loader import Loader
from specrunner.load.test import Test
from specrunner.load.yaml_reader import read_yaml
from specrunner.load.yaml_writer import spec_text
from specrunner.tree import NULL


class Original:
    """`keys` are those of the test, with their templates not filled in."""

    def __init__(self, test: Test) -> None:
        self._path, self.keys, self._document = test.path, dict[str, Any](), dict[str, Any]()
        for document, _ in read_yaml(test.path, [])[0]:
            for definition, span in zip(document["tests"], document["tests"].spans, strict=True):
                if span == test.span:
                    self.keys, self._document = _plain(definition), _plain({**document, "tests": []})

    def loaded_with(self, keys: dict[str, Any]) -> list[Test]:
        """The tests that its file would have, with these keys as its only one. None, if that is invalid."""
        return Loader().load(self._path, spec_text({**self._document, "tests": [keys]})).tests


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    return list(map(_plain, value)) if isinstance(value, list) else None if value is NULL else value
