"""An HTTP request of an agent in Node. Delays pass on Node's clock, and what really goes out is sent by Node."""

import _thread
import base64
import contextvars
from collections import deque
from collections.abc import Generator
from typing import Any, NoReturn

from specrunner.harness import session
from specrunner.harness.errors import NodeError
from specrunner.harness.traffic import Dropped, Incoming, Outgoing, Refused, TimedOut
from specrunner.intercept.http import routing
from specrunner.intercept.node.operations import Json, Steps, for_node
from specrunner.providers import wire
from specrunner.providers.ai_gateway import with_model_in_address

Answering = Generator[Json, Json, Incoming | None]
_FAILURES: dict[str, type[Exception]] = {"timeout": TimedOut, "disconnect": Dropped, "connection": Refused}
_SECONDS_BETWEEN_LOOKS = 0.002


def answer_request(call: Json) -> Steps:
    headers = [(name, value) for name, value in call["headers"]]
    request = with_model_in_address(Outgoing(call["method"], call["url"], headers, base64.b64decode(call["body"])))
    routing.is_of_a_model_object.set(call["isOfAModel"])
    try:
        answer = (
            yield from _in_a_thread(request)
            if session.current().is_live
            else _at_once(request, call.get("isRetry", False))
        )
    except NodeError as error:
        return {"error": for_node(error)}
    except tuple(_FAILURES.values()) as error:
        return {"failure": next(name for name, kind in _FAILURES.items() if isinstance(error, kind))}
    if answer is None:
        return {}
    answer, broken = answer.uncompressed(), answer.breaks_with and for_node(answer.breaks_with)
    body = base64.b64encode(answer.body_for(request.method)).decode()
    framed = answer.framed(request.method)
    written = {"status": answer.status, "headers": framed, "body": body, "breaksWith": broken}
    return {"answer": written, "offered": list(session.current().log.offered)}


def _never_sent() -> NoReturn:
    raise AssertionError("only a live run sends a request and reads its answer")


def _at_once(request: Outgoing, is_retry: bool) -> Answering:
    """The SDKs of Node do not say in a header that they are trying again, so the driver does."""
    failed, key = session.current().failed_requests, (None, request.url, request.body)
    with routing.answering(request, _never_sent, failed.get(key) if is_retry else None) as (delay, take):
        if delay and (yield {"wait": delay}).get("isAborted"):
            if wire.read_call(request):
                failed[key] = delay, None
            raise TimedOut("the agent stopped waiting")
        return take()


def _in_a_thread(request: Outgoing) -> Answering:
    """Real models are asked side by side. This thread is none of the agent's, so it goes round the patches."""
    said: deque[Any] = deque()
    sent: list[Json] = []
    (has_sent := _thread.allocate_lock()).acquire()

    def send() -> Incoming:
        said.append(send)
        has_sent.acquire()
        if failure := (outcome := sent.pop()).get("failure"):
            raise _FAILURES[failure](outcome["message"])
        answer = outcome["answer"]
        return Incoming(answer["status"], list(map(tuple, answer["headers"])), base64.b64decode(answer["body"]))

    def work() -> None:
        try:
            said.append(routing.answer(request, send))
        except BaseException as error:
            said.append(error)

    _thread.start_new_thread(contextvars.copy_context().run, (work,))
    while True:
        if not said:
            yield {"wait": _SECONDS_BETWEEN_LOOKS, "isLook": True}
        elif (item := said.popleft()) is send:
            sent.append((yield {"send": True}))
            has_sent.release()
        elif isinstance(item, BaseException):
            raise item
        else:
            return item  # type: ignore[no-any-return]
