"""Answers HTTP requests from a recording, as long as they are the requests that were recorded."""

import json
import os
import re
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs

from specrunner.harness.event_log import EventLog
from specrunner.harness.keys import Key
from specrunner.harness.recording.normalizer import Normalizer, Parts
from specrunner.harness.recording.requests import (
    as_pattern,
    as_recorded,
    credentials,
    may_be_an_id,
    pattern_of,
    scope_of,
)
from specrunner.harness.recording.waiting import Waiting
from specrunner.harness.traffic import Outgoing
from specrunner.masking import MASK, PLACEHOLDER
from specrunner.masking.names import Secrecy, secrecy
from specrunner.matchers.model import as_written
from specrunner.matchers.values import settle
from specrunner.phrasing import as_json, shorten
from specrunner.result import Finding
from specrunner.spec.recording import RecordedHttp
from specrunner.spec.world import HttpMock
from specrunner.transcript import HttpRequest

_BY = "authorized by "
# For a credential that is no change if the recording lacks it, such as a key that specrunner has made up.
_IF_RECORDED = "perhaps authorized"


def parts_of(recorded: dict[str, Any]) -> Parts:
    """The first word of a label says what kind of part it is."""
    body = recorded.get("body", "")
    form = parse_qs(body, keep_blank_values=True) if re.fullmatch(r"[\w.%\[\]-]++=\S*", body) else {}
    named = {
        "parameter": recorded.get("query", {}),
        "field": {name: values[0] if len(values) == 1 else values for name, values in form.items()},
        "part": recorded.get("parts", {}),
        "header": recorded.get("scope", {}),
    }
    return {
        "address": f"{recorded.get('method')} {re.sub(r'(?<!:)[*]', MASK, recorded['url'])}",
        **{
            f"{kind} {name}": f"{name}={value if isinstance(value, str) else as_json(value)}"
            for kind, values in named.items()
            for name, value in sorted(values.items())
        },
        **({} if form else {"body": body or recorded.get("digest") or ""}),
        **{_BY + each["by"]: _BY + each["by"] for each in recorded.get("authorized", ())},
    }


def _beyond_pattern(mock: RecordedHttp) -> dict[str, Any]:
    authorized = as_written(mock.authorized)
    return {"parts": settle(mock.parts), "digest": mock.digest, "scope": mock.scope, "authorized": authorized}


def _is_a_key(label: str, text: str) -> bool:
    kind, _, name = label.partition(" ")
    return kind in ("parameter", "field", "part") and (secrecy(name) >= Secrecy.UNLESS_WORDS or MASK in text)


class ReplayedHttp:
    """The recorded answers of services."""

    def __init__(self, mocks: list[RecordedHttp], normalizer: Normalizer, log: EventLog) -> None:
        self._mocks, self._normalizer, self._log = mocks, normalizer, log
        self._parts = [parts_of(pattern_of(mock) | _beyond_pattern(mock)) for mock in mocks]
        requests = [(parts, mock.branch) for parts, mock in zip(self._parts, mocks, strict=True)]
        self._waiting = Waiting(requests, normalizer, self._compared)

    def answer(self, request: HttpRequest, sent: Outgoing, key: Key) -> HttpMock | None:
        if not (taken := self._waiting.take(self._parts_now(request, sent), key)):
            return None
        mock = self._mocks[taken.number]
        return mock.model_copy(update=taken.as_for_this_run({"text": mock.text, "headers": mock.headers}))

    def holds_model_call(self, request: HttpRequest) -> bool:
        return not self._normalizer.reads_all and any(mock.addresses(request) for mock in self._mocks)

    def _parts_now(self, request: HttpRequest, sent: Outgoing) -> Parts:
        if not self._normalizer.reads_all:
            return parts_of(as_pattern(request))
        authorized = {
            _BY + place: _IF_RECORDED if PLACEHOLDER in value or may_be_an_id(place) else _BY + place
            for place, value in credentials(request)
        }
        return parts_of(as_recorded(request, sent) | {"scope": scope_of(request)}) | authorized

    def _compared(self, index: int, now: Parts) -> tuple[Parts, Parts]:
        """Without the keys that one machine has and the other lacks. A client leaves out such a parameter."""
        then, authorized = self._parts[index], self._mocks[index].authorized
        left_out = {_BY + each.by for each in authorized if each.variable and not os.environ.get(each.variable)}
        left_out |= {label for label in now if label.startswith("header ") and label not in then}
        for label, text in (now | then).items():
            is_on_one_side = label not in then or label not in now
            is_all_secret = text == f"{label.partition(' ')[2]}={MASK}"
            if now.get(label) == _IF_RECORDED or is_all_secret or (is_on_one_side and _is_a_key(label, text)):
                left_out.add(label)
        then, now = ({label: text for label, text in parts.items() if label not in left_out} for parts in (then, now))
        if self._normalizer.match(then.get("body", ""), now.get("body", "")) is None:
            # The order of the keys in JSON means nothing.
            with suppress(ValueError, KeyError, RecursionError):
                then["body"], now["body"] = [_in_order(each["body"]) for each in (then, now)]
        return then, now

    def difference(self, request: HttpRequest, sent: Outgoing) -> Finding:
        now, named = self._parts_now(request, sent), shorten(str(request), 200)
        left = ((index, self._parts[index]["address"]) for index in list(self._waiting.left))
        alike = [index for index, address in left if self._normalizer.match(address, now["address"]) is not None]
        if not (closest := self._waiting.closest(now, alike)):
            return Finding(f"the recording is out of date: it has no answer to {named}")
        if closest.labels and all(label.startswith(_BY) for label in closest.labels):
            how = "is no longer" if closest.labels[0] in closest.then else "is now"
            return Finding(f"the recording is out of date: {named} {how} {closest.labels[0]}")
        return closest.finding(f"it has no answer to {named}")

    def finish(self) -> None:
        for index in list(self._waiting.left)[:1]:
            address = shorten(self._parts[index]["address"], 200)
            self._log.note(Finding(f"the recording is out of date: the agent no longer asks for {address}"), "stale")


def _in_order(body: str) -> str:
    return json.dumps(json.loads(body), ensure_ascii=False, sort_keys=True)
