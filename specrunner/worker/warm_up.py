"""Lets the adapters make their slow first model calls, with a script of its own and a log that nobody reads."""

from contextlib import suppress

from specrunner.adapters.registry import Adapters
from specrunner.harness import session
from specrunner.harness.event_log import EventLog, StopTest
from specrunner.harness.options import RunOptions
from specrunner.spec.responses import Response
from specrunner.spec.test import Plan


def warm_up(adapters: Adapters) -> None:
    response = Response.model_validate({"text": "a", "tool_calls": ["tool"], "times": "always"})
    plan = Plan.model_construct(responses=[response])
    session.begin(session.Session(plan, RunOptions("", 0), adapters, EventLog(lambda doing: None)))
    with suppress(StopTest):
        for adapter in adapters.loaded.values():
            adapter.warm_up()
    session.begin(None)
