"""Lays a test over its template, its file and the project file. The nearer one wins."""

from typing import Any

from specrunner.spec.test import INHERITED, SHARED_RESPONSES
from specrunner.tree import Bare, Map, Seq

_COMBINED = (SHARED_RESPONSES, "tags", "http_mocks", "retriever_mocks", "redact")
# Their entries are replaced whole: half of one mock and half of another would mean nothing.
_MERGED_ONE_LEVEL = ("tool_mocks", "templates", "personas", "models", "matrix", "files")
_REPLACED = ("input", "args")


def overlay(far: Map, near: Map) -> Map:
    merged = far.copy()
    for key, value in near.items():
        old = merged.get(key)
        merged.take(key, near)
        if old is None or key in _REPLACED or (key == "agent" and _is_another_agent(old, value)):
            continue
        if key == "expect":
            merged[INHERITED] = _joined(far.get(INHERITED, Seq.of()), _as_list(far, key))
        elif key in _COMBINED:
            merged[key] = _joined(_as_list(near, key), _as_list(far, key))
        elif key == "agent":
            merged[key] = _merged(_for_another_place(old, value), value, deep=True)
        else:
            merged[key] = _merged(old, value, deep=key not in _MERGED_ONE_LEVEL)
    return merged


def with_whole_turns(test: Map) -> Map:
    """Each turn's context and config, laid over the test's."""
    if not (isinstance(turns := test.get("turns"), Seq) and (keys := test.keys() & {"context", "config"})):
        return test

    def whole(turn: Any) -> Any:
        merged = turn.copy() if isinstance(turn, Map) else turn
        for key in keys & turn.keys() if isinstance(turn, Map) else ():
            merged[key] = _merged(test[key], turn[key], deep=True)
        return merged

    test = test.copy()
    test["turns"] = Seq.of(map(whole, turns), turns.spans)
    return test


def as_shared(settings: Map) -> Map:
    """Settings as the tests below them see them: their checks are inherited, and their mocks may go unused."""
    shared = settings.copy()
    if "expect" in shared:
        shared[INHERITED] = _joined(shared.get(INHERITED, Seq.of()), _as_list(shared, "expect"))
        del shared["expect"]
    for key in shared.keys() & {"http_mocks", "retriever_mocks"}:
        shared[key] = _optional(shared[key])
    if isinstance(mocks := shared.get("tool_mocks"), Map):
        shared["tool_mocks"] = Map.of({name: _optional(mock) for name, mock in mocks.items()}, mocks.spans)
    return shared


def _is_another_agent(far: Any, near: Any) -> bool:
    """A mapping that only changes a part of an agent, such as its args, is merged."""
    if not (isinstance(far, Map) and isinstance(near, Map)):
        return False
    return "build" in near or ("tools" in near and bool(far.keys() & {"build", "app", "url"}))


def _for_another_place(far: Any, near: Any) -> Any:
    """Another app or url keeps the request and the answer, so that one spec serves the code and its deployment."""
    if not (isinstance(far, Map) and isinstance(near, Map) and near.keys() & {"app", "url"}):
        return far
    return Map.of({key: far[key] for key in ("request", "answer") if key in far}, far.spans)


def _optional(mock: Any) -> Any:
    if isinstance(mock, Seq):
        return Seq.of(map(_optional, mock), mock.spans)
    return Map.of({"optional": Bare("true"), **mock}, mock.spans) if isinstance(mock, Map) else mock


def _merged(far: Any, near: Any, deep: bool) -> Any:
    if not (isinstance(far, Map) and isinstance(near, Map)):
        return near
    merged = far.copy()
    for key, value in near.items():
        merged.take(key, near)
        if deep and key in far:
            merged[key] = _merged(far[key], value, deep)
    return merged


def _as_list(holder: Map, key: str) -> Seq:
    value = holder[key]
    return value if isinstance(value, Seq) else Seq.of([value], [holder.spans[key][0]])


def _joined(first: Seq, second: Seq) -> Seq:
    return Seq.of([*first, *second], [*first.spans, *second.spans])
