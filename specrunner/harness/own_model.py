"""Notices a model class in an agent SDK that answers with no request, and so passes the script over."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from specrunner.harness import hooks, session
from specrunner.harness.user_code import is_users_module
from specrunner.transcript import ModelCall


@contextmanager
def asking(model: Any, method: str, fakes: tuple[str, ...] = ()) -> Iterator[None]:
    """Around work that needs the model. One whose `method` is the user's own may answer with no request."""
    running, module = session.running, getattr(getattr(model, method, None), "__module__", "")
    if not running or not (module in fakes or is_users_module(sys.modules.get(module))):
        yield
        return

    def calls() -> int:
        return sum(isinstance(event, ModelCall) for _, event in running.log.events)

    before = calls()
    yield
    if calls() == before:
        hooks.stop_for_unseen_model(type(model).__name__)
