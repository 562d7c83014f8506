"""Which HTTP requests a mock or a check is about."""

import re
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator, Discriminator, Field, Tag

from specrunner.matchers.model import READ_WHOLE, Miss, Model, Phrase, Some, Words, about, is_list_cell, refuse
from specrunner.matchers.pairing import pair_up
from specrunner.matchers.text import Text
from specrunner.phrasing import suggestion
from specrunner.transcript import HttpRequest

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE", "QUERY", "PROPFIND", "REPORT")
# Without a scheme, only a dot, a port or localhost tells a host from the end of a path, such as *pay.
_HOST_AND_PATH = re.compile(r"(?:[^/]*//|(?=\*[^/]*(?:\.|:\d|localhost)))(?P<host>[^/]+)(?P<path>.*)", re.DOTALL)


def _is_an_address(url: str) -> str:
    if "?" in url:
        refuse("url is matched without its query", hint="Put what follows the ? under query, as a mapping.")
    if not re.match(r"\*|https?[:*]", url):
        refuse("url is matched whole, so this could match no request", hint=f'Start it with *, as in "*{url}".')
    return url


def _is_a_method(method: str) -> str:
    if method.upper() not in _METHODS:
        refuse(f"{method} is not an HTTP method", hint=suggestion(method, _METHODS))
    return method


@lru_cache(maxsize=4096)
def _url_pattern(url: str, is_ban: bool) -> re.Pattern[str]:
    from urllib.parse import unquote

    url = unquote(url).rstrip("/")
    # A request's address has no default port, and its host has no case.
    start, rest = re.match(r"(https?://[^/*]*)?(.*)", url, re.DOTALL).groups("")  # type: ignore[union-attr]
    start = start.removesuffix(":443" if start.startswith("https") else ":80")
    pattern = f"(?i:{re.escape(start)}){_wildcards(rest)}"
    if is_ban and (parts := _HOST_AND_PATH.fullmatch(url)):
        host = _wildcards(re.sub(r":(80|443)$", "", parts["host"]), "[^/]*")
        path = "(/.*)?" if parts["path"] in ("", "/*") else _wildcards(parts["path"])
        pattern += rf"|(?i:\w+://{host})\.?(:\d+)?{path}"
    return re.compile(pattern, re.DOTALL)


def _wildcards(text: str, anything: str = ".*") -> str:
    return anything.join(map(re.escape, text.split("*")))


Method = Annotated[Words, AfterValidator(_is_a_method)]
Status = Annotated[int, Field(ge=100, le=599), READ_WHOLE]
_Values = Annotated[
    Annotated[Text, Tag("<scalar>")] | Annotated[Some[Text], Tag("<list>")],
    Discriminator(lambda value: "<list>" if isinstance(value, list) or is_list_cell(value) else "<scalar>"),
]


class RequestPattern(Model):
    """Some HTTP requests."""

    method: Method | None = about("GET, POST and so on. Any method when left out.")
    url: Annotated[Words, AfterValidator(_is_an_address)] = about(
        "The address without its query. * is any text. A mock must have one.", "*"
    )
    query: dict[str, _Values] = about(
        "Query parameters that the request has. It may have others. A list is all the values of a repeated one.", {}
    )
    body: Text | None = about("The request's body, as text.")

    @property
    def is_ban(self) -> bool:
        """A ban is read widely, as a request that it missed would pass."""
        return False

    def addresses(self, request: HttpRequest) -> bool:
        is_same_method = self.method is None or self.method.upper() == request.method
        urls = (request.url.rstrip("/"), request.url) if self.is_ban else (request.url.rstrip("/"),)
        return is_same_method and any(map(_url_pattern(self.url, self.is_ban).fullmatch, urls))

    def detail_miss(self, request: HttpRequest) -> Miss | None:
        """How a request to the right address falls short."""
        for name, wanted in self.query.items():
            values, part = request.query.get(name, []), f"the parameter {name}"
            texts = wanted if isinstance(wanted, list) else [wanted]
            for text in texts:
                if not any(map(text.holds, values)):
                    return text_miss(text, values[0] if values else None, part, "query", name)
            has_more = isinstance(wanted, list) and len(values) > len(texts) and not self.is_ban
            if has_more or len(pair_up(texts, values, Text.holds)) < len(texts):
                return Miss(
                    "has other values", [each.equals or each for each in texts], values, ("query", name), (part,)
                )
        return text_miss(self.body, request.body, "the body", "body") if self.body else None

    def fits(self, request: HttpRequest) -> bool:
        return self.addresses(request) and self.detail_miss(request) is None


def text_miss(text: Text, value: str | None, part: str, *at: str) -> Miss | None:
    miss = Miss("is missing", text, Phrase("nothing")) if value is None else next(text.misses(value), None)
    return miss and miss._replace(at=(*at, *miss.at), inside=(part,))
