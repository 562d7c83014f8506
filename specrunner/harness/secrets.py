"""Learns secrets from where they are sent and received, so that each is masked wherever else it turns up."""

import re
from collections.abc import Iterable

from specrunner import masking
from specrunner.masking import fields, shapes
from specrunner.masking.names import Secrecy, secrecy
from specrunner.masking.text import learn_from_text, remember
from specrunner.transcript import HttpRequest


def learn_from_request(request: HttpRequest) -> None:
    learn_from_text(request.url)
    masking.learn_within(request.query)
    # In a body these would name a record. In a query, they are how many services take a key.
    for value in (*request.query.get("key", ()), *request.query.get("code", ())):
        if re.fullmatch(r"[\w=-]{20,}", value) and not shapes.is_words(value):
            masking.add(value)
    learn_from_message(request.headers.items(), request.body)


def learn_from_message(headers: Iterable[tuple[str, str]], body: str) -> None:
    """Of a request or an answer."""
    for name, value in headers:
        if name.lower().endswith("authorization"):
            masking.learn_basic_auth(value)
        # What follows a cookie that is being set is its path, its domain and so on.
        own = value.partition(";")[0] if name.lower() == "set-cookie" else value
        kind = secrecy(name)
        remember(own, fields.in_value(name, own, kind and max(kind, Secrecy.ALWAYS)))
        learn_from_text(own)
    learn_from_text(body)
