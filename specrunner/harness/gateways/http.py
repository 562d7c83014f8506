"""Every HTTP request of the agent passes through here."""

from dataclasses import replace
from typing import NoReturn
from urllib.parse import parse_qs, unquote, urlsplit

from specrunner.harness import session
from specrunner.harness.compression import compress
from specrunner.harness.errors import current_frames
from specrunner.harness.keys import Key
from specrunner.harness.mocks.http import unmocked
from specrunner.harness.secrets import learn_from_request
from specrunner.harness.traffic import Incoming, Outgoing
from specrunner.matchers.values import settle
from specrunner.phrasing import as_json
from specrunner.spec.recording import RecordedHttp
from specrunner.spec.world import HttpMock
from specrunner.transcript import HttpRequest


def as_seen(request: Outgoing) -> HttpRequest:
    parts = urlsplit(request.url)
    host = parts.netloc.rpartition("@")[2].removesuffix({"http": ":80", "https": ":443"}.get(parts.scheme, "\0"))
    url, query = f"{parts.scheme}://{host}{unquote(parts.path)}", parse_qs(parts.query, keep_blank_values=True)
    headers = {name.lower(): value for name, value in request.headers}
    return HttpRequest(request.method.upper(), url, query, headers, request.body.decode(errors="replace"))


def as_incoming(mock: HttpMock) -> Incoming:
    kind, body = "text/plain; charset=utf-8", mock.base64 or (mock.text or "").encode(errors="replace")
    if "json_" in mock.model_fields_set:
        kind, body = "application/json", as_json(settle(mock.json_)).encode(errors="replace")
    headers = mock.header_pairs
    if encoding := not mock.base64 and body and dict(headers).get("content-encoding"):
        packed = compress(body, encoding)
        body, headers = (
            (packed, headers) if packed else (body, [each for each in headers if each[0] != "content-encoding"])
        )
    # A client reads an answer otherwise if it is told a charset that the service did not name.
    is_complete = "content-type" in dict(headers) or (isinstance(mock, RecordedHttp) and kind != "application/json")
    return Incoming(mock.status, headers if is_complete else [("content-type", kind), *headers], body)


def note(request: HttpRequest) -> Key:
    learn_from_request(request)
    log, branch = session.current().log, session.current_branch()
    log.events.append((key := branch.tick(), replace(request, start=log.now(), tool=branch.tool)))
    return key


def answer(request: HttpRequest, sent: Outgoing, key: Key, is_allowed: bool) -> HttpMock | None:
    """The mock or the recorded answer for a request, or None if it is to go out."""
    running = session.current()
    replayed = running.replayed_http
    mock = running.http_mocks.answer(request, key) or (replayed.answer(request, sent, key) if replayed else None)
    if not (mock or is_allowed or running.is_live):
        _refuse(request, sent)
    running.uses_real_service |= mock is None
    return mock


def _refuse(request: HttpRequest, sent: Outgoing) -> NoReturn:
    running, frames = session.current(), current_frames()
    if near_miss := running.http_mocks.near_miss(request):
        running.log.note(near_miss)
    if running.replayed_http:
        running.log.stop(replace(running.replayed_http.difference(request, sent), frames=frames), "stale")
    running.log.stop(replace(unmocked(request), frames=frames))
