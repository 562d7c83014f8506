"""Which HTTP requests a mock or a check is about."""

import re
from functools import lru_cache
from typing import Annotated

from pydantic import AfterValidator

from specrunner.matchers.model import Model, OneOrMany, Words, about, refuse
from specrunner.matchers.text import Text
from specrunner.transcript import HttpRequest


def _without_query(url: str) -> str:
    if "?" in url:
        refuse("url is matched without its query", hint="Put what follows the ? under query, as a mapping.")
    return url


@lru_cache(maxsize=4096)
def _url_pattern(url: str) -> re.Pattern[str]:
    from urllib.parse import unquote

    return re.compile(".*".join(map(re.escape, unquote(url).rstrip("/").split("*"))), re.DOTALL)


class RequestPattern(Model):
    method: Words | None = about("GET, POST and so on. Any method when left out.")
    url: Annotated[Words, AfterValidator(_without_query)] = about("The address without its query. * is any text.", "*")
    query: dict[str, OneOrMany[Text]] = about("Query parameters that the request has. It may have others.", {})
    body: Text | None = about("The request's body, as text.")

    def fits(self, request: HttpRequest) -> bool:
        return (
            (self.method is None or self.method.upper() == request.method)
            and _url_pattern(self.url).fullmatch(request.url.rstrip("/")) is not None
            and all(
                any(map(text.holds, request.query.get(name, ()))) for name, each in self.query.items() for text in each
            )
            and (self.body is None or self.body.holds(request.body))
        )
