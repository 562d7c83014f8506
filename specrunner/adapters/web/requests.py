"""Builds the request of a turn from the agent's, the test's and the turn's own."""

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

_FROM_RESPONSE = re.compile(r"\$response\.([\w-]+(?:\.[\w-]+)*)")
_BODIES = ("json", "form")


def merged(requests: Iterable[AppRequest | None]) -> dict[str, Any]:
    """The first is the agent's, in whose body null is a value. In the others it drops a key."""
    whole: dict[str, Any] = {}
    for index, request in enumerate(requests):
        near = as_written(request) if request else {}
        near |= {"json": settle(near["json"])} if "json" in near else {}
        if near.get("headers"):
            near["headers"] = {name.lower(): value for name, value in near["headers"].items()}
        has_body = any(near.get(key) is not None for key in _BODIES)
        if has_body or str(near.get("method")).upper() in ("GET", "HEAD"):
            near = dict.fromkeys(_BODIES) | near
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
    return name in (*nested_values(request), *request.get("path", "").split("/"))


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
        if not _FROM_RESPONSE.search(node):
            return self._values.get(node, node)
        if not self._earlier:
            return ABSENT
        if whole := _FROM_RESPONSE.fullmatch(node):
            return self._sent_before(whole[1])
        return _FROM_RESPONSE.sub(lambda found: _as_text(self._sent_before(found[1])), node)

    def _sent_before(self, path: str) -> Any:
        for data in reversed(self._earlier):
            if (value := at_path(data, path)[0]) is not ABSENT:
                return value
        raise Mismatch(f"no earlier response in this thread has {path}", self._at, at_path(self._earlier[-1], path)[1])

    def path(self, path: str) -> str:
        def segment(typed: str) -> str:
            if (value := self.fill(typed)) is ABSENT:
                raise Mismatch(f"{typed} in the path has no value in this turn", self._at)
            return typed if value is typed else quote(_as_text(value), safe="")

        return "/".join(map(segment, path.split("/")))


def _as_text(value: Any) -> str:
    return str(value) if isinstance(value, str) else as_json(value)


def build(client: httpx.AsyncClient, base: httpx.URL, request: dict[str, Any], filler: Filler) -> httpx.Request:
    path, _, typed_query = request.get("path", "").partition("?")
    parts = filler.fill({key: value for key, value in request.items() if key != "path"})
    query, form = (
        {name: list(map(_as_text, values)) for name, values in parts.get(key, {}).items()} for key in ("query", "form")
    )
    url = base.copy_with(path=base.path.rstrip("/") + filler.path(path)) if path else base
    url = url.copy_merge_params(typed_query).copy_merge_params(query) if typed_query or query else url
    headers = {name: _as_text(value).strip().encode() for name, value in parts.get("headers", {}).items()}
    method = parts.get("method") or ("POST" if request.keys() & _BODIES else "GET")
    cookie = headers.pop("cookie", None)
    made = client.build_request(method, url, headers=list(headers.items()), json=parts.get("json"), data=form or None)
    if cookie:
        # A client would leave out the thread's own cookies.
        made.headers["cookie"] = "; ".join(filter(None, (made.headers.get("cookie"), cookie.decode())))
    return made
