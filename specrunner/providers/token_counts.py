"""Answers an SDK that asks its provider how many tokens a request has, as some frameworks do before each call."""

import json
import re

from specrunner.harness.model.exchange import estimate_tokens
from specrunner.harness.traffic import Incoming, Outgoing

# By the end of the address, the key of the answer.
_KEYS = {
    r"/responses/input_tokens|/messages/count_tokens": "input_tokens",
    r"/models/[^/:]+:countTokens": "totalTokens",
    r"/model/[^/]+/count-tokens": "inputTokens",
}


def estimate(request: Outgoing) -> Incoming | None:
    """None if the request is for something else."""
    for path, key in _KEYS.items() if request.method == "POST" else ():
        if re.search(f"(?:{path})$", request.url.partition("?")[0]):
            body = json.dumps({key: estimate_tokens(len(request.body))}).encode()
            return Incoming(200, [("content-type", "application/json")], body)
    return None
