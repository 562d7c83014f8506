"""Builds the request of a turn from the agent's, the test's and the turn's own."""

import os
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

import httpx

from specrunner.adapters.base import Mismatch
from specrunner.matchers.data import ABSENT, at_path
from specrunner.matchers.model import as_written
from specrunner.matchers.values import settle
from specrunner.phrasing import as_json
from specrunner.spec.web import AppRequest
from specrunner.tree import KeyPath, nested_values

_NAMES = ("$input", "$messages", "$thread", "$response")
# It also takes a longer word, such as $thread_id, which would otherwise be sent as it stands.
_NAME = re.compile(r"(\$(?:input|messages|thread|response)\w*)(?:\.([\w-]+(?:\.[\w-]+)*))?")
_BODIES = ("json", "form", "upload")


def merged(requests: Iterable[AppRequest | None]) -> dict[str, Any]:
    """The first is the agent's, in whose body null is a value. In the others it drops a key."""
    whole: dict[str, Any] = {}
    for index, request in enumerate(requests):
        near = as_written(request) if request else {}
        near |= {"json": settle(near["json"])} if "json" in near else {}
        if near.get("headers"):
            near["headers"] = {name.lower(): value for name, value in near["headers"].items()}
        if near.get("json") is not None or str(near.get("method")).upper() in ("GET", "HEAD"):
            near = dict.fromkeys(_BODIES) | near
        elif near.get("form") is not None or near.get("upload") is not None:
            near = {"json": None} | near
        own_body = {"json": near["json"]} if index == 0 and near.get("json") is not None else {}
        whole = _over(whole, near) | own_body
    return whole


def _over(far: Any, near: Any) -> Any:
    if not isinstance(near, dict):
        return near
    far = far if isinstance(far, dict) else {}
    kept = {key: value for key, value in far.items() if near.get(key, ABSENT) is not None}
    return kept | {key: _over(far.get(key), value) for key, value in near.items() if value is not None}


def uses(request: dict[str, Any], name: str) -> bool:
    texts = (each for each in nested_values(request) if isinstance(each, str))
    return any(found[1] == name for text in texts for found in _NAME.finditer(text))


class Filler:
    """The values that the $ names of a request stand for in one turn."""

    def __init__(self, values: dict[str, Any], earlier: list[Any], at: KeyPath) -> None:
        """`earlier` is the data that the app has sent in this thread. A key whose value is ABSENT is left out."""
        self._values, self._earlier, self._at = values, earlier, at

    def fill(self, node: Any) -> Any:
        if isinstance(node, dict):
            return {key: value for key, each in node.items() if (value := self.fill(each)) is not ABSENT}
        if isinstance(node, list):
            return [value for each in node if (value := self.fill(each)) is not ABSENT]
        if not isinstance(node, str) or "$" not in node:
            return node
        values = {found[0]: self._value_of(*found.groups()) for found in _NAME.finditer(node)}
        if any(each is ABSENT for each in values.values()):
            return ABSENT
        return values[node] if node in values else _NAME.sub(lambda found: _as_text(values[found[0]]), node)

    def _value_of(self, name: str, path: str | None) -> Any:
        if name not in _NAMES or (name == "$response" and not path):
            hint = "A request may use $input, $messages, $thread and $response.PATH."
            raise Mismatch(f"{name} in the request stands for nothing", self._at, hint)
        if name == "$response":
            return self._sent_before(str(path)) if self._earlier else ABSENT
        if (value := self._values[name]) is ABSENT or not path:
            return value
        if isinstance(value, str):
            # As in $thread.txt.
            return f"{value}.{path}"
        if (part := at_path(value, path))[0] is ABSENT:
            raise Mismatch(f"{name} has no {path}", self._at, part[1])
        return part[0]

    def _sent_before(self, path: str) -> Any:
        for data in reversed(self._earlier):
            if (value := at_path(data, path)[0]) is not ABSENT:
                return value
        raise Mismatch(f"no earlier response in this thread has {path}", self._at, at_path(self._earlier[-1], path)[1])

    def path(self, path: str) -> str:
        def segment(typed: str) -> str:
            if (value := self.fill(typed)) is ABSENT:
                raise Mismatch(f"{typed} in the path has no value in this turn", self._at)
            return typed if value == typed else quote(_as_text(value), safe="")

        return "/".join(map(segment, path.split("/")))


def _as_text(value: Any) -> str:
    return str(value) if isinstance(value, str) else as_json(value)


def _file(path: str) -> tuple[str, bytes]:
    with open(os.path.expanduser(path), "rb") as file:
        return os.path.basename(path), file.read()


def build(client: httpx.AsyncClient, base: httpx.URL, request: dict[str, Any], filler: Filler) -> httpx.Request:
    path, _, typed_query = request.get("path", "").partition("?")
    parts = filler.fill({key: value for key, value in request.items() if key != "path"})
    query, form = (
        {name: list(map(_as_text, values)) for name, values in parts.get(key, {}).items()} for key in ("query", "form")
    )
    url = base.copy_with(path=base.path.rstrip("/") + filler.path(path)) if path else base
    in_path = filler.fill(
        {name: httpx.QueryParams(typed_query).get_list(name) for name in httpx.QueryParams(typed_query)}
    )
    query = {name: list(map(_as_text, values)) for name, values in in_path.items()} | query
    url = url.copy_merge_params(query) if query else url
    headers = {name: _as_text(value).strip().encode() for name, value in parts.get("headers", {}).items()}
    method = parts.get("method") or ("POST" if request.keys() & _BODIES else "GET")
    cookie = headers.pop("cookie", None)
    files = [(name, _file(str(each))) for name, paths in parts.get("upload", {}).items() for each in paths]
    made = client.build_request(
        method, url, headers=list(headers.items()), json=parts.get("json"), data=form or None, files=files or None
    )
    if cookie:
        # A client would leave out the thread's own cookies.
        made.headers["cookie"] = "; ".join(filter(None, (made.headers.get("cookie"), cookie.decode())))
    return made
