"""What the author typed for a test, made ready to stand in another file with no variable, template or real model."""

import json
import os
import pickle
from typing import Any

from specrunner.authoring.literal import literal
from specrunner.load.find import project_file
from specrunner.load.references import split_reference
from specrunner.load.test import Test
from specrunner.load.variables import names_used
from specrunner.masking import mask_within
from specrunner.matchers.model import as_written
from specrunner.spec.test import INHERITED
from specrunner.tree import NULL, Seq

_CARRIED = (
    *("description", "tags", "agent", "pythonpath", "env", "context", "config", "timeout", "max_model_calls"),
    *("stream", "store", "allow_hosts", "tool_mocks", "http_mocks", "now", "redact", "files", "memory"),
    *("request", "retriever_mocks"),
)
_OF_REAL_MODELS = ("judge", "ended")


def masked_literal(value: Any) -> Any:
    return literal(mask_within(value))


def _carried(node: Any, filled: Any) -> Any:
    """As typed, unless it uses a variable. `env` is there in any file, and its values must not be written out."""
    is_kept = names_used(node) <= {"env"}
    if isinstance(node, dict) and (is_kept or (isinstance(filled, dict) and node.keys() <= filled.keys())):
        return {key: _carried(each, None if is_kept else filled[key]) for key, each in node.items()}
    if isinstance(node, list) and (is_kept or (isinstance(filled, list) and len(node) == len(filled))):
        return [_carried(each, None if is_kept else filled[index]) for index, each in enumerate(node)]
    return (None if node is NULL else node) if is_kept else masked_literal(filled)


class Original:
    """The test that is being frozen. Its paths are rewritten to start from `folder`."""

    def __init__(self, test: Test, folder: str) -> None:
        self._setup, self._plan, self._folder = test.setup, test.plan, folder
        self._tree, self._filled = pickle.loads(test.packed_tree), as_written(self._plan)
        self._project = project_file(folder)

    def get(self, key: str) -> Any:
        return _carried(self._tree[key], self._filled[key]) if key in self._tree else None

    def _not_from_the_project(self, key: str) -> list[Any]:
        """Of a list that adds up, the items that the new file will not inherit anyway."""
        node = self._tree.get(key, Seq.of())
        if not isinstance(node, Seq):
            return list(self.get(key))
        return [each for each, span in zip(self.get(key) or (), node.spans, strict=True) if span[0] != self._project]

    def settings(self) -> dict[str, Any]:
        setup = self._setup
        own = [key for key in _CARRIED if key in self._tree and self._tree.spans[key][0][0] != self._project]
        settings = {key: self.get(key) for key in own}
        if "agent" in settings and setup.built:
            built = {key: each for key, each in json.loads(setup.built).items() if each}
            paths = {key: list(map(self._reference, built[key])) for key in ("tools", "middleware") if key in built}
            settings["agent"] = masked_literal(built | paths)
        elif "agent" in settings and setup.call is not None:
            settings["agent"] |= {"build": masked_literal(self._reference(setup.target))}
        elif "agent" in settings and setup.app_args:
            settings["agent"] |= {"app": masked_literal(self._reference(setup.target))}
        elif "agent" in settings:
            settings["agent"] = masked_literal(self._reference(setup.target))
        if "pythonpath" in settings:
            settings["pythonpath"] = masked_literal(list(map(self._path, setup.pythonpath)))
        for key in settings.keys() & {"http_mocks", "retriever_mocks"}:
            settings[key] = self._not_from_the_project(key)
        if "tool_mocks" in settings:
            functions = self._plan.mocked_functions
            mocks = settings["tool_mocks"].items()
            settings["tool_mocks"] = {self._reference(functions.get(key, key)): mock for key, mock in mocks}
        return settings

    def turns(self) -> list[dict[str, Any]]:
        turns = self.get("turns") or [
            {"input": self.get("input")} if "input" in self._tree else {"request": self.get("request")}
            for _ in self._plan.fixed_turns()
        ]
        return [
            turn | {"expect": self._checks(turn.get("expect"), planned.expect)}
            for turn, planned in zip(turns, self._plan.fixed_turns(), strict=True)
        ]

    def expect(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The test's own checks, and those shared from its file or template."""
        own, shared = self._checks(self.get("expect"), self._plan.expect), dict[str, Any]()
        spans = self._tree[INHERITED].spans if INHERITED in self._tree else ()
        for typed, planned, span in zip(self.get(INHERITED) or (), self._plan.inherited, spans, strict=True):
            if span[0] != self._project:
                for name, check in self._checks(typed, planned).items():
                    holder = own if name in shared else shared
                    holder.setdefault(name, check)
        return own, shared

    def _checks(self, typed: dict[str, Any] | None, planned: Any) -> dict[str, Any]:
        checks = {name: check for name, check in (typed or {}).items() if name not in _OF_REAL_MODELS}
        return checks | ({"python": list(map(self._reference, planned["python"]))} if "python" in checks else {})

    def _reference(self, reference: str) -> str:
        file, name = split_reference(reference)
        return f"{self._path(file)}:{name}" if os.path.isabs(file) else reference

    def _path(self, path: str) -> str:
        return os.path.relpath(path, self._folder).replace(os.sep, "/")
