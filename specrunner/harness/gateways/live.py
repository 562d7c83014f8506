"""Calls to real models: their limit, their retries, and what a failure of one means."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from specrunner import seccomp
from specrunner.harness.model.exchange import SPEAKERS, Reply, Role
from specrunner.harness.session import Session
from specrunner.harness.user_imports import CannotLoad
from specrunner.phrasing import shorten
from specrunner.result import Finding
from specrunner.spec.responses import ModelError
from specrunner.tree import KeyPath

MAX_CALLS = 100
_WAITS_AFTER_RATE_LIMIT = (1, 2, 4, 8, 16)
# The request itself was at fault, as when it is too long. That is the agent's to handle.
_AGENTS_FAULT = (400, 413, 422)
# Some providers give those statuses, or that of a rate limit, for an account that cannot be used.
_ABOUT_THE_ACCOUNT = re.compile(
    r"(?i)insufficient_quota|credit balance|billing_|usage limits|API_KEY_INVALID|API key (not valid|expired)"
)
_ADVICE = {
    401: "Check the key and its account.",
    403: "Check the key and its account.",
    404: "Check the model's name and address.",
}
T = TypeVar("T")
is_own_call: ContextVar[bool] = ContextVar("is_own_call", default=False)


class ModelUnusable(CannotLoad):
    """A real model lacks its key or its package."""


class _RequestRefused(Exception):
    """The provider's answer to a request that was at fault."""


@contextmanager
def own_call() -> Iterator[None]:
    """For specrunner's own calls to a real model, which are neither guarded, mocked nor recorded as HTTP."""
    token = is_own_call.set(True)
    try:
        with seccomp.permitted(is_own_call=True):
            yield
    finally:
        is_own_call.reset(token)


def prepared(running: Session, at: KeyPath, prepare: Callable[[], T]) -> T:
    try:
        return prepare()
    except ModelUnusable as error:
        running.log.stop(Finding(error.cause, at, hint=error.hint), "error")


def ask(running: Session, role: Role, connect: Callable[[], Callable[[], Reply]]) -> Reply:
    at = ("live",) if role == "agent" else ("models", role)
    call = prepared(running, at, connect)
    if next(running.real_calls) > (limit := running.plan.max_model_calls or MAX_CALLS):
        hint = "Look for a loop in the conversation. If that many calls are right, raise max_model_calls."
        running.log.stop(Finding(f"the test went past {limit} calls to real models", ("max_model_calls",), hint=hint))
    try:
        return with_retries(call, SPEAKERS[role], running, at, _AGENTS_FAULT if role == "agent" else ())
    except _RequestRefused as refused:
        return Reply(error=refused.args[0])


def with_retries(call: Callable[[], T], who: str, running: Session, at: KeyPath, passes_on: tuple[int, ...] = ()) -> T:
    """An outage says nothing about the agent, so it ends the test as an error, whatever the agent would make of it."""
    running.log.announce(f"while waiting for {who}")
    waits = iter(_WAITS_AFTER_RATE_LIMIT)
    while True:
        try:
            with own_call():
                return call()
        except Exception as error:
            status = 401 if _ABOUT_THE_ACCOUNT.search(str(error)) else _status_of(error)
            if status in passes_on:
                code = {"code": code} if isinstance(code := getattr(error, "code", None), str) else {}
                raise _RequestRefused(
                    ModelError.model_validate({"status": status, "message": _message_of(error)} | code)
                ) from None
            if status != 429 or (wait := next(waits, None)) is None:
                running.log.stop(_outage(error, status, who, at), "error")
            headers = getattr(getattr(error, "response", None), "headers", {})
            asked = str(getattr(error, "retry_after", None) or headers.get("retry-after", ""))
            # A wait in a call of our own is never skipped.
            with own_call():
                time.sleep(min(float(asked), 60) if asked.replace(".", "", 1).isdecimal() else wait)


def _outage(error: Exception, status: int | None, who: str, at: KeyPath) -> Finding:
    if type(error).__name__ == "LengthFinishReasonError":
        hint = "Raise the model's max_tokens, or use a better model."
        return Finding(f"the answer of {who} was cut off", at, hint=hint)
    hint = f"This says nothing about the agent. {_ADVICE.get(status or 0, 'Run it again.')}"
    return Finding(f"{who} gave no answer: {type(error).__name__}: {shorten(str(error), 500)}", at, hint=hint)


def _status_of(error: BaseException | None) -> int | None:
    while error is not None:
        response = getattr(error, "response", None)
        from_aws = isinstance(response, dict) and response.get("ResponseMetadata", {}).get("HTTPStatusCode")
        for status in (getattr(error, "status_code", None), getattr(error, "code", None), from_aws):
            if type(status) is int and 400 <= status <= 599:
                return status
        error = error.__cause__
    return None


def _message_of(error: Exception) -> str:
    """The provider's own words, which its client will wrap again when the error is raised for the agent."""
    body = getattr(error, "body", None)
    body = body.get("error", body) if isinstance(body, dict) else None
    return str(body["message"]) if isinstance(body, dict) and "message" in body else str(error)
