import json
from dataclasses import replace
from urllib.parse import unquote_plus

from specrunner.checks.check import Findings, check
from specrunner.matchers.count import Count
from specrunner.matchers.data import Data, json_miss
from specrunner.matchers.model import Miss, NonEmpty, Some, about
from specrunner.matchers.operators import plain_typography
from specrunner.matchers.request import RequestPattern, text_miss
from specrunner.matchers.text import Text
from specrunner.phrasing import as_json, counted, listed, shorten
from specrunner.result import Finding
from specrunner.transcript import HttpRequest, Transcript


class RequestsMade(RequestPattern, NonEmpty):
    """Requests that the agent made."""

    headers: dict[str, Text] = about("Headers that the request has. It may have others.", {})
    json_: Data = about("The request's body, as JSON.", alias="json")
    times: Count | None = about("How many such requests there were. At least one when left out.")

    @property
    def is_ban(self) -> bool:
        return self.times is not None and not self.times.min

    def fits_as_ban(self, request: HttpRequest) -> bool:
        query = {name: list(map(plain_typography, values)) for name, values in request.query.items()}
        return self.is_ban and self.fits(replace(request, query=query, body=plain_typography(_unescaped(request.body))))

    def detail_miss(self, request: HttpRequest) -> Miss | None:
        if miss := super().detail_miss(request):
            return miss
        for name, text in self.headers.items():
            if miss := text_miss(text, request.headers.get(name.lower()), f"the header {name}", "headers", name):
                return miss
        # In a ban, {} would match only an empty body, and is surely meant as any.
        names_a_body = "json_" in self.model_fields_set and not (self.is_ban and self.json_ == {})
        if names_a_body and (miss := json_miss(self.json_, request.body)):
            return miss._replace(at=("json", *miss.at), inside=("body", *miss.inside))
        return None


def _unescaped(body: str) -> str:
    """Most clients write other letters than English ones as \\u escapes in JSON, and all of them escape a form."""
    try:
        return as_json(json.loads(body))
    except (ValueError, RecursionError):
        return unquote_plus(body)


@check(example='[{method: GET, url: "*/flights", query: {to: NRT}, times: 1}]')
def http(expected: Some[RequestsMade], seen: Transcript) -> Findings:
    """HTTP requests that the agent made. Calls to its model are not among them."""
    for index, pattern in enumerate(expected):
        misses = [(request, pattern.detail_miss(request)) for request in seen.requests if pattern.addresses(request)]
        times = len([request for request, miss in misses if miss is None or pattern.fits_as_ban(request)])
        if pattern.times.holds(times) if pattern.times else times:
            continue
        if not times and misses and (miss := misses[0][1]):
            yield miss.finding(shorten(str(misses[0][0])), index)
        else:
            what, wanted = f"{pattern.method or 'a request to'} {pattern.url}", pattern.times or "at least 1"
            made = listed(shorten(str(request), 200) for request in seen.requests)
            yield Finding(
                f"{what} was made {counted(times, 'time')}, not {wanted}", (index,), f"{wanted} of them", made
            )
