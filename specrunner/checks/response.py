from dataclasses import replace

from specrunner.checks.check import Findings, check
from specrunner.matchers.data import Data, data_miss, json_miss
from specrunner.matchers.model import NonEmpty, about
from specrunner.matchers.request import Status, text_miss
from specrunner.matchers.text import Text
from specrunner.phrasing import shorten
from specrunner.result import Finding
from specrunner.signals import Signal
from specrunner.transcript import AppResponse, Transcript


class ResponsePattern(NonEmpty):
    """What an app answered."""

    status: Status | None = about("The HTTP status. One of 400 or more is an error unless it is named here.")
    headers: dict[str, Text] = about("Headers that it has. It may have others.", {}, min_length=1)
    json_: Data = about("The body, as JSON.", alias="json")
    text: Text | None = about("The body, as text.")
    events: Data = about("For a stream, the list of each event's data. Data that is not JSON is text.")
    event_names: Data = about("For a stream, the list of each event's name. One with no name is called message.")

    def findings(self, got: AppResponse) -> Findings:
        if self.status not in (None, got.status):
            cause = f"{got.request} answered with the status {got.status}, not {self.status}"
            yield Finding(cause, ("status",), hint=f"Its body: {shorten(got.text, 500)}" if got.text else "")
        for name, text in self.headers.items():
            if miss := text_miss(text, got.headers.get(name.lower()), f"the header {name}", "headers", name):
                yield miss.finding("the response")
        if "json_" in self.model_fields_set and (miss := json_miss(self.json_, got.text)):
            yield miss.finding("the body", "json")
        if self.text:
            yield from self.text.findings(got.text, "the body", "text")
        for key, part in (("events", "data"), ("event_names", "name")):
            if key not in self.model_fields_set:
                continue
            if got.events is None:
                kind = got.headers.get("content-type", "not given")
                yield Finding(f"{got.request} sent no stream of events: its content type is {kind}", (key,))
            elif miss := data_miss(getattr(self, key), [getattr(event, part) for event in got.events]):
                yield miss.finding(f"the list of {key.replace('_', ' ')}", key)


@check(example="{status: 200, json: {$includes: {type: ai}}}", needs=Signal.RESPONSE)
def response(expected: ResponsePattern, seen: Transcript) -> Findings:
    """What the app answered last, for an agent with app or url."""
    if (got := seen.response) is None:
        yield Finding("the app gave no response")
    else:
        yield from (replace(each, frames=got.raised.frames if got.raised else ()) for each in expected.findings(got))
