"""Keeps the traces that LangSmith's clients would send. Under --langsmith the main process sends them, and else nobody.

So a trace needs no network in a test, takes none of its time, and is masked like a report.
"""

import json
import pickle
import re

from specrunner.harness import session
from specrunner.harness.traffic import Incoming, Outgoing

_OF_RUNS = re.compile(r"(POST (?P<new>.*)/runs(/batch)?|PATCH (?P<changed>.*)/runs/[0-9a-f-]{36})")
_JSON = [("content-type", "application/json")]
# Told this, the client for JavaScript sends plain JSON.
_INFO = json.dumps({"batch_ingest_config": {"use_multipart_endpoint": False}}).encode()


def keep(request: Outgoing) -> bool:
    """Whether this request of a LangSmith client is a part of a trace. Any other is the agent's own traffic."""
    if not (found := _OF_RUNS.fullmatch(f"{request.method} {request.url}")):
        return False
    if session.running:
        # As bytes it passes through the masking of a report, which would take its key.
        session.running.traces.append(pickle.dumps(request._replace(url=found["new"] or found["changed"])))
    return True


def answer(request: Outgoing) -> Incoming | None:
    if not request.header("user-agent").startswith("langsmith-js/"):
        return None
    if request.method == "GET" and request.url.endswith("/info"):
        return Incoming(200, _JSON, _INFO)
    return Incoming(202, _JSON, b"{}") if keep(request) else None
