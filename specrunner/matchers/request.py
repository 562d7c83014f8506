"""Which HTTP requests a mock or a check is about."""

import re
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator

from specrunner.matchers.model import Miss, Model, OneOrMany, Phrase, Words, about, refuse
from specrunner.matchers.text import Text
from specrunner.phrasing import suggestion
from specrunner.transcript import HttpRequest

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE", "QUERY", "PROPFIND", "REPORT")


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
def _url_pattern(url: str) -> re.Pattern[str]:
    from urllib.parse import unquote

    return re.compile(".*".join(map(re.escape, unquote(url).rstrip("/").split("*"))), re.DOTALL)


class RequestPattern(Model):
    method: Annotated[Words, AfterValidator(_is_a_method)] | None = about(
        "GET, POST and so on. Any method when left out."
    )
    url: Annotated[Words, AfterValidator(_is_an_address)] = about(
        "The address without its query. * is any text. A mock must have one.", "*"
    )
    query: dict[str, OneOrMany[Text]] = about("Query parameters that the request has. It may have others.", {})
    body: Text | None = about("The request's body, as text.")

    def addresses(self, request: HttpRequest) -> bool:
        is_same_method = self.method is None or self.method.upper() == request.method
        return is_same_method and _url_pattern(self.url).fullmatch(request.url.rstrip("/")) is not None

    def detail_miss(self, request: HttpRequest) -> Miss | None:
        """How a request to the right address falls short."""
        for name, texts in self.query.items():
            values = request.query.get(name, ())
            for text in texts:
                if not any(map(text.holds, values)):
                    return text_miss(text, values[0] if values else None, f"the parameter {name}", "query", name)
        return text_miss(self.body, request.body, "the body", "body") if self.body else None

    def fits(self, request: HttpRequest) -> bool:
        return self.addresses(request) and self.detail_miss(request) is None


def text_miss(text: Text, value: str | None, part: str, *at: str) -> Miss | None:
    miss = Miss("is missing", text, Phrase("nothing")) if value is None else next(text.misses(value), None)
    return miss and miss._replace(at=(*at, *miss.at), inside=(part,))
