"""An ASGI or WSGI app that runs in this process."""

import importlib
import inspect
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

from specrunner.adapters.arguments import keyword_arguments, required_of
from specrunner.adapters.base import Agent, Driver, Mismatch
from specrunner.adapters.web.driver import WebDriver
from specrunner.adapters.web.endpoints import needs_request
from specrunner.adapters.web.kinds import interface_of
from specrunner.adapters.web.transports import AsgiTransport, WsgiTransport
from specrunner.harness.parts import Parts
from specrunner.harness.user_imports import CannotLoad
from specrunner.signals import Signal
from specrunner.spec.test import Plan
from specrunner.spec.web import WebAgent

# Secure cookies come back only over https, and an app's list of trusted hosts most often has this name.
_ADDRESS = "https://localhost"
FRAMEWORKS = ("fastapi", "starlette", "flask", "quart", "litestar", "falcon", "django.urls", "rest_framework", "ninja")


class AppAgent(Agent):
    """Its model calls and tool runs are seen by the adapter of whichever framework it uses inside."""

    observes = frozenset((Signal.MODEL_CALLS, Signal.TOOL_RUNS, Signal.RETRIEVALS, Signal.RESPONSE))
    settings_taken = frozenset()

    def __init__(self, found: Any, args: dict[str, Any], find_parts: Callable[[Any, tuple[str, ...]], Parts]) -> None:
        app = found if interface_of(found) and not args else _made_by(found, args)
        # Django imports its views at the first request, and its app does not hold them.
        roots = [app, _uses_django() and importlib.import_module("django.urls").get_resolver().url_patterns]
        self._find_parts = partial(find_parts, roots, FRAMEWORKS)
        super().__init__(app, self._find_parts())
        self.is_async = interface_of(app) == "ASGI"

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        self._transport = (AsgiTransport if self.is_async else WsgiTransport)(self.subject)
        async with self._transport.running():
            if self.is_async:
                # Its start-up may have built the agent.
                self.parts = self._find_parts()
            yield

    def start(self, plan: Plan, test_name: str, is_async: bool) -> Driver:
        if not isinstance(plan.agent, WebAgent):
            raise needs_request(self.subject)
        return WebDriver(plan, _ADDRESS, self._transport)


def _uses_django() -> bool:
    settings = getattr(sys.modules.get("django.conf"), "settings", None)
    return settings is not None and settings.configured and hasattr(settings, "ROOT_URLCONF")


def _made_by(factory: Any, args: dict[str, Any]) -> Any:
    hint = "Name an ASGI or WSGI app, such as a FastAPI, Flask or Django one, or a function that returns it."
    if not (inspect.isroutine(factory) or inspect.isclass(factory)) or inspect.iscoroutinefunction(factory):
        what = "an app already, so it takes no args" if interface_of(factory) else f"a {type(factory).__name__}, no app"
        raise CannotLoad(f"it is {what}", hint)
    try:
        given = keyword_arguments(factory, args, ("agent", "args"), {})
    except Mismatch as mismatch:
        how = f"Give the arguments of the function that makes the app under args. {mismatch.finding.hint}"
        raise CannotLoad(mismatch.finding.cause, how if required_of(factory) else mismatch.finding.hint) from None
    if not interface_of(app := factory(**given)):
        raise CannotLoad(f"it returned a {type(app).__name__}, which is no app", hint)
    return app
