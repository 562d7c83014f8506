"""Plays a test's turns as HTTP requests."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import httpx

from specrunner.adapters.base import Driver, Mismatch, TurnResult
from specrunner.adapters.web import requests
from specrunner.adapters.web.responses import answer_in, events_in, parsed
from specrunner.adapters.web.transports import AppTransport
from specrunner.failures import Crash
from specrunner.harness.gateways import tool_messages
from specrunner.harness.plain_data import to_text
from specrunner.harness.secrets import learn_from_message
from specrunner.matchers.data import ABSENT
from specrunner.matchers.model import as_written
from specrunner.matchers.values import settle
from specrunner.phrasing import shorten
from specrunner.spec.test import Plan, Turn
from specrunner.spec.web import WebAgent
from specrunner.transcript import AppResponse, Message
from specrunner.tree import KeyPath

_MOST_REDIRECTS = 10
_PLACES_FOR_INPUT = "Write $input or $messages in the request, as in json: {message: $input}. Or remove the input."


@dataclass
class _Thread:
    """What a client keeps of one conversation."""

    cookies: httpx.Cookies = field(default_factory=httpx.Cookies)
    messages: list[Any] = field(default_factory=list)
    data: list[Any] = field(default_factory=list)


class WebDriver(Driver):
    """The client of an app in one test."""

    def __init__(self, plan: Plan, base: str, transport: AppTransport | None) -> None:
        """With no transport, requests really go out."""
        assert isinstance(plan.agent, WebAgent)
        self._plan, self._agent, self._base, self._transport = plan, plan.agent, httpx.URL(base), transport
        self._threads: dict[str, _Thread] = defaultdict(_Thread)
        self._result, self._given = TurnResult(), 0

    def thread_id(self, thread: str) -> str:
        return thread

    async def send(self, given: Any, thread: str, at: KeyPath) -> None:
        plan, kept, place = self._plan, self._threads[thread], at[:-1]
        turn = (plan.turns or [])[int(at[1])] if at[0] == "turns" else None
        said = [{"role": "user", "content": str(given)}] if isinstance(given, str) else []
        said += settle(as_written(given)) if isinstance(given, list) else []
        self._result = TurnResult(tuple(Message(each["role"], to_text(each.get("content", ""))) for each in said))
        self._given = len(said)
        checks = self._checks_of(turn)
        statuses = [status for each in checks if "response" in each and (status := each["response"].status)]
        request = self._request_of(turn, given, at, bool(statuses))
        text = next((each["content"] for each in reversed(said) if each["role"] == "user"), ABSENT)
        values = {
            "$input": settle(given) if isinstance(given, dict) else text,
            "$messages": [*kept.messages, *said],
            "$thread": self.thread_id(thread),
        }
        response = await self._exchange(request, requests.Filler(values, kept.data, place), kept, statuses)
        answer = self._read(response, has_input=given is not None)
        self._require_success(response, statuses, checks, at)
        if response.status >= 400:
            return
        kept.data += [parsed(response.text)] if response.events is None else [each.data for each in response.events]
        if said:
            kept.messages += said if answer is ABSENT else [*said, {"role": "assistant", "content": to_text(answer)}]
        if said and answer is ABSENT and (plan.user or plan.checks("judge")) and not (turn and turn.request):
            cause = f"the response to {response.request} has no answer for the simulated user or the judge to read"
            raise Mismatch(cause, ("agent", "answer"), _body_of(response))

    def _request_of(self, turn: Turn | None, given: Any, at: KeyPath, checks_status: bool) -> dict[str, Any]:
        own = [self._plan.request, turn.request if turn else None]
        request = requests.merged([self._agent.request, *own])
        if "path" not in request and self._transport:
            hint = "Name the endpoint, as in request: {path: /chat, json: {message: $input}}."
            raise Mismatch("the request has no path", ("agent", "request"), hint)
        if requests.uses(request, "$messages") and not isinstance(given, dict):
            return request
        if isinstance(given, list) and (len(given) > 1 or given[0].role != "user"):
            raise Mismatch("the request has no $messages, so it cannot send a list of messages", at)
        # A test may leave the input out on purpose, to see it refused.
        is_dropped = checks_status and self._takes_input()
        if given is not None and not (requests.uses(request, "$input") or is_dropped):
            raise Mismatch(
                "the request has no place for the input, so the app would never get it", at, _PLACES_FOR_INPUT
            )
        return request

    def _takes_input(self) -> bool:
        return any(requests.uses(requests.merged([self._agent.request]), name) for name in ("$input", "$messages"))

    def _checks_of(self, turn: Turn | None) -> list[dict[str, Any]]:
        """A check of the whole test sees only its last response."""
        plan = self._plan
        is_last = not plan.user and (turn is None or turn is (plan.turns or [])[-1])
        return list(filter(None, [turn.expect if turn else None, *((plan.expect, *plan.inherited) if is_last else ())]))

    async def _exchange(
        self, request: dict[str, Any], filler: requests.Filler, kept: _Thread, statuses: list[int]
    ) -> AppResponse:
        checks_a_redirect = any(300 <= each < 400 for each in statuses)
        # A test has its own time limit.
        async with httpx.AsyncClient(transport=self._transport, cookies=kept.cookies, timeout=None) as client:
            try:
                sent = requests.build(client, self._address_for(request), request, filler)
            except (httpx.InvalidURL, ValueError, OSError) as invalid:
                raise Mismatch(f"the request cannot be sent: {invalid}", ("agent", "request")) from None
            for _ in range(_MOST_REDIRECTS):
                learn_from_message(sent.headers.items(), f"{sent.url}\n{(await sent.aread()).decode(errors='replace')}")
                got = await client.send(sent)
                learn_from_message(got.headers.multi_items(), got.text)
                _keep_cookies_of_localhost(client.cookies)
                following = got.next_request
                if checks_a_redirect or not (following and self._may_follow(sent.url, following.url)):
                    break
                sent = following
            else:
                raise Mismatch(f"the app redirected the request {_MOST_REDIRECTS} times", ("agent", "request"))
            kept.cookies = client.cookies
        source = self._agent.answer
        events = events_in(got.headers.get("content-type", ""), got.text, source.format if source else None)
        named = f"{got.request.method} {got.request.url.path}"
        raised = self._transport.described if self._transport else None
        return AppResponse(named, got.status_code, dict(got.headers), got.text, events, raised)

    def _address_for(self, request: dict[str, Any]) -> httpx.URL:
        """An app that is told its name sets its cookies for that name, and redirects to it."""
        host = request.get("headers", {}).get("host")
        return httpx.URL(f"https://{host}") if host and self._transport else self._base

    def _may_follow(self, before: httpx.URL, after: httpx.URL) -> bool:
        """Nobody asked for another server to be called, or for a token to travel unencrypted."""
        is_safe = after.scheme in (before.scheme, "https") or self._transport is not None
        return is_safe and after.netloc == before.netloc

    def _read(self, response: AppResponse, has_input: bool) -> Any:
        answer = answer_in(response, source := self._agent.answer)
        text = None if answer is ABSENT else to_text(answer)
        is_whole = "content-length" in response.headers or "json" in response.headers.get("content-type", "")
        is_stream = response.events is not None or not is_whole
        is_silent = (
            (is_stream and not response.text.strip()) or response.status >= 400 or not (has_input or response.events)
        )
        data = parsed(answer) if isinstance(answer, str) and not (source and source.path) else answer
        self._result = TurnResult(
            self._result.messages + (() if text is None else (Message("assistant", text),)),
            structured=data if isinstance(data, dict | list) else None,
            streamed=text if is_stream and text is not None else "" if is_silent else None,
            response=response,
        )
        return answer

    def _require_success(
        self, response: AppResponse, statuses: list[int], checks: list[dict[str, Any]], at: KeyPath
    ) -> None:
        status, error = response.status, self._transport.error if self._transport else None
        has_broken_off = bool(self._transport and self._transport.has_escaped) and status < 500
        is_expected = status in statuses and not any("error" in each for each in checks)
        if error is not None and (
            has_broken_off or not isinstance(error, Exception) or (status >= 500 and not is_expected)
        ):
            raise error
        leads_away = 300 <= status < 400 and not any("response" in each for each in checks)
        if (status >= 400 and not statuses) or leads_away:
            hint = f"{_body_of(response)}\nIf that is what should happen, check it: response: {{status: {status}}}"
            cause = f"{response.request} answered with the status {status}"
            mismatch = Mismatch(cause, at if self._plan.input else at[:-1], hint.strip())
            mismatch.finding = replace(mismatch.finding, frames=response.raised.frames if response.raised else ())
            raise mismatch

    def result(self, thread: str) -> TurnResult:
        messages = self._result.messages
        return replace(
            self._result, messages=(*messages[: self._given], *tool_messages.of_turn(), *messages[self._given :])
        )

    def explain(self, crash: Crash, error: BaseException) -> Crash:
        if (response := self._result.response) is None or response.status < 500:
            return crash
        hint = f"{response.request} answered with the status {response.status}. If that is what should happen, check"
        frames = crash.frames or (response.raised.frames if response.raised else ())
        return replace(crash, hint=f"{hint} it: response: {{status: {response.status}}}", frames=frames)


def _keep_cookies_of_localhost(cookies: httpx.Cookies) -> None:
    """Unlike a browser, Python sends one with Domain=localhost back only under another name."""
    for cookie in [each for each in cookies.jar if each.domain == ".localhost"]:
        cookies.jar.clear(cookie.domain, cookie.path, cookie.name)
        cookie.domain, cookie.domain_specified = "localhost.local", False
        cookies.jar.set_cookie(cookie)


def _body_of(response: AppResponse) -> str:
    return f"Its body: {shorten(response.text, 1000)}" if response.text else ""
