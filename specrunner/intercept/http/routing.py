"""Decides who answers a request: a script, a mock, a recording or the real service.

A client hands over the whole request, and a function that really sends it and reads all of the answer. It gets the
answer, or None if the request is to go out untouched.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from specrunner.addresses import is_listed
from specrunner.harness import session
from specrunner.harness.gateways import http as gateway
from specrunner.harness.gateways.live import is_own_call
from specrunner.harness.gateways.model import call_model_async, calling
from specrunner.harness.keys import Key
from specrunner.harness.model import origin
from specrunner.harness.recording.answers import learn_from_answer
from specrunner.harness.secrets import learn_from_message
from specrunner.harness.traffic import Dropped, Incoming, Outgoing, Redirected, Refused, TimedOut
from specrunner.intercept import embeddings, traces
from specrunner.providers import token_counts, wire
from specrunner.transcript import HttpRequest

is_of_a_model_object: ContextVar[bool] = ContextVar("is_of_a_model_object", default=False)
"""For a model object in another process, which is no `Origin`."""


class _Later(NamedTuple):
    """An answer or an error that is known already. With None, the client's time runs out."""

    delay: float
    outcome: Incoming | Exception | None

    def take(self) -> Incoming:
        if isinstance(self.outcome, Incoming):
            return self.outcome
        raise self.outcome or TimedOut("timed out")


class _Recorded(NamedTuple):
    """A request that goes out, and whose answer is to be kept."""

    key: Key
    request: HttpRequest
    outgoing: Outgoing


def is_watched() -> bool:
    return not is_own_call.get() or wire.overheard.get() is not None


def answer(request: Outgoing, send: wire.Send) -> Incoming | None:
    if is_own_call.get():
        return wire.overhear(request, send)
    try:
        with answering(request, send) as (delay, take):
            if delay:
                time.sleep(delay)
            return take()
    except Redirected as moved:
        return moved.answer


@contextmanager
def answering(
    request: Outgoing, send: wire.Send, earlier_failure: tuple[float, Any] | None = None
) -> Iterator[tuple[float, Callable[[], Incoming | None]]]:
    """It gives the seconds to wait, and a function that then gives the answer or raises."""
    route = _Later(*earlier_failure) if earlier_failure else _route(request, send)
    if isinstance(route, _Later):
        yield route.delay, route.take
    elif isinstance(route, _Recorded):
        with _recording(route) as keep:
            yield 0, lambda: keep(send())
    elif route:
        with calling(route) as answered:
            yield answered
    else:
        yield 0, lambda: None


async def answer_async(request: Outgoing, send: Callable[[], Coroutine[Any, Any, Incoming]]) -> Incoming | None:
    # A live model call waits in a thread.
    loop = asyncio.get_running_loop()
    route = _route(request, lambda: asyncio.run_coroutine_threadsafe(send(), loop).result())
    if isinstance(route, _Later):
        if route.delay:
            await asyncio.sleep(route.delay)
        return route.take()
    if isinstance(route, _Recorded):
        with _recording(route) as keep:
            return keep(await send())
    try:
        return await call_model_async(route) if route else None
    except Redirected as moved:
        return moved.answer


def _route(request: Outgoing, send: wire.Send) -> _Later | _Recorded | wire.WireCall | None:
    if taken := traces.answer(request):
        return _Later(0, taken)
    running = session.current()
    if (call := wire.read_call(request)) and not _is_plain_traffic(request, running):
        if failure := wire.earlier_failure(request):
            return _Later(*failure)
        if running.is_live:
            learn_from_message(request.headers, request.url)
        return wire.WireCall(call, request, send)
    asking, seen = origin.current(), gateway.as_seen(request)
    is_counted_here = not (running.plan.live or _is_mocked_errand(seen, running))
    if is_counted_here and (count := token_counts.estimate(request)):
        return _Later(0, count)
    if (vectors := embeddings.made_up_answer(request)) and not _goes_to(running.plan.allow_hosts, request):
        return _Later(0, vectors)
    if asking and call:
        asking.was_heard = True
    elif asking and asking.can_be_replaced and not asking.was_heard and not _is_mocked_errand(seen, running):
        raise origin.UnknownProtocol
    key = gateway.note(seen)
    if (mock := gateway.answer(seen, request, key, _goes_to(running.plan.allow_hosts, request))) is None:
        return _Recorded(key, seen, request) if running.recorder and running.is_live else None
    if request.timeout is not None and mock.delay > request.timeout:
        return _Later(request.timeout, None)
    if mock.error == "connection":
        return _Later(mock.delay, Refused(ConnectionRefusedError(111, "Connection refused")))
    if mock.error == "disconnect":
        return _Later(mock.delay, Dropped("Remote end closed connection without response"))
    return _Later(mock.delay, None if mock.error else gateway.as_incoming(mock))


def _is_plain_traffic(request: Outgoing, running: session.Session) -> bool:
    """A call to a model is HTTP traffic if a mock is meant for it. For a model object, a script comes first."""
    plan, is_direct = running.plan, origin.current() is None and not is_of_a_model_object.get()
    if not (plan.http_mocks or plan.allow_hosts or running.replayed_http):
        return False
    if not is_direct and (plan.live or not running.script.is_empty):
        return False
    seen = gateway.as_seen(request)
    if any(mock.fits(seen) for mock in plan.http_mocks):
        return True
    if plan.live:
        return bool(running.replayed_http and running.replayed_http.holds_model_call(seen))
    return is_direct and _goes_to(plan.allow_hosts, request)


def _is_mocked_errand(request: HttpRequest, running: session.Session) -> bool:
    """A model's class may first fetch an image or a token. A mock of every address is not meant for its own call."""
    fitting = (mock for mock in running.plan.http_mocks if mock.fits(request))
    return any(request.method == "GET" or mock.url.rpartition("://")[2].strip("*/") for mock in fitting)


def _goes_to(hosts: list[str], request: Outgoing) -> bool:
    if not hosts:
        return False
    parts = urlsplit(request.url)
    return is_listed(hosts, parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80))


@contextmanager
def _recording(sent: _Recorded) -> Iterator[Callable[[Incoming], Incoming]]:
    recorder = session.current().recorder
    assert recorder

    def keep(answer: Incoming) -> Incoming:
        learn_from_answer(answer)
        recorder.add_http(*sent, answer)
        return answer

    try:
        yield keep
    except Exception as error:
        names = " ".join(each.__name__ for each in type(error).__mro__)
        # urllib3 takes a refused connection for a kind of timeout.
        is_late = "Timeout" in names and "NewConnectionError" not in names
        is_dropped = "Disconnected" in names or "RemoteProtocolError" in names
        recorder.add_http(*sent, "timeout" if is_late else "disconnect" if is_dropped else "connection")
        raise
