"""Every HTTP request of the agent passes through here."""

from dataclasses import replace
from typing import NoReturn

from specrunner.harness import session
from specrunner.harness.keys import Key
from specrunner.harness.mocks.http import unmocked
from specrunner.harness.secrets import learn_from_request
from specrunner.spec.world import HttpMock
from specrunner.transcript import Frame, HttpRequest


def note(request: HttpRequest) -> Key:
    learn_from_request(request)
    session.current().log.events.append((key := session.current_branch().tick(), request))
    return key


def answer(request: HttpRequest, key: Key, is_allowed: bool) -> HttpMock | None:
    """The mock or the recorded answer for a request, or None if it is to go out."""
    running = session.current()
    replayed = running.replayed_http
    mock = running.http_mocks.answer(request, key) or (replayed.answer(request) if replayed else None)
    if not (mock or is_allowed or running.is_live):
        refuse(request)
    running.uses_real_service |= mock is None
    return mock


def refuse(request: HttpRequest, frames: tuple[Frame, ...] = ()) -> NoReturn:
    running = session.current()
    if near_miss := running.http_mocks.near_miss(request):
        running.log.note(near_miss)
    if running.replayed_http:
        running.log.stop(replace(running.replayed_http.difference(request), frames=frames), "stale")
    running.log.stop(replace(unmocked(request), frames=frames))
