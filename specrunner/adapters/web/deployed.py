"""An agent that runs somewhere else, and is seen only from outside."""

import uuid
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import httpx

from specrunner.adapters.base import Agent, Driver, Mismatch
from specrunner.adapters.web.driver import WebDriver
from specrunner.harness import hooks
from specrunner.harness.parts import Parts
from specrunner.phrasing import listed
from specrunner.signals import Signal
from specrunner.spec.test import INHERITED, Plan
from specrunner.tree import KEY, KeyPath

_CHECKS = (
    *("answer", "response", "streamed", "structured", "messages", "message_count"),
    *("turn_count", "seconds", "judge", "ended", "python"),
)
_FROM_INSIDE = (
    *("responses", "tool_mocks", "http_mocks", "retriever_mocks", "store", "files", "context", "config", "now"),
    *("resume", "resume_each"),
)
_IN_PROCESS = "To test the inside of the agent, name its code with app in place of url."


class DeployedAgent(Agent):
    """The service at a `url`."""

    observes = frozenset((Signal.RESPONSE,))

    def __init__(self) -> None:
        super().__init__(None, Parts(needs_async=True))

    def start(self, plan: Plan, test_name: str, is_async: bool) -> Driver:
        """A test that cannot be carried out is refused before its first request, which may cost money or act."""
        if not hooks.is_live():
            raise Mismatch("a deployed agent is called only under --live", ("agent", "url"))
        for mismatch in _needs_the_inside(plan):
            raise mismatch
        return _DeployedDriver(plan)


def _needs_the_inside(plan: Plan) -> Iterator[Mismatch]:
    holders: list[tuple[KeyPath, Any]] = [((), plan), *((("turns", n), it) for n, it in enumerate(plan.turns or ()))]
    for at, holder in holders:
        for key in (each for each in _FROM_INSIDE if getattr(holder, each, None) not in (None, [], {})):
            yield Mismatch(f"{key} cannot reach a deployed agent, so nothing was sent", (*at, key, KEY), _IN_PROCESS)
    expects = [((*at, "expect"), holder.expect or {}) for at, holder in holders]
    for at, expect in (*expects, *(((INHERITED, n), each) for n, each in enumerate(plan.inherited))):
        for name in (each for each in expect if each not in _CHECKS and each != "result"):
            cause = f"specrunner cannot see enough of a deployed agent to check {name}, so nothing was sent"
            yield Mismatch(cause, (*at, name, KEY), f"Its checks: {listed(_CHECKS)}. {_IN_PROCESS}")


class _DeployedDriver(WebDriver):
    """A deployed agent in one test."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan, str(plan.deployed_at), None)
        # It remembers the threads of other tests, and of earlier runs.
        self._ids: dict[str, str] = defaultdict(lambda: str(uuid.uuid4()))

    def thread_id(self, thread: str) -> str:
        return self._ids[thread]

    async def send(self, given: Any, thread: str, at: KeyPath) -> None:
        try:
            with hooks.waiting_for("the deployed agent"):
                await super().send(given, thread, at)
        except httpx.HTTPError as error:
            cause = f"the deployed agent gave no complete answer: {type(error).__name__}: {error}".removesuffix(": ")
            raise Mismatch(cause, ("agent", "url"), "Check the address, and that the service is running.") from None
