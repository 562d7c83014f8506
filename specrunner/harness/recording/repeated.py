"""Numbers the secrets that a model was sent and then repeated, so that a replay can hand the agent this run's."""

import re
from typing import Any

from specrunner.harness.recording.masks import each_text, numbered
from specrunner.masking.store import SHORTEST_REDACTED
from specrunner.masking.text import secrets_in
from specrunner.phrasing import as_json

_TEXTS = ("text", "refusal", "reasoning", "structured")
_SAID = (*_TEXTS, "tool_calls")


def number_masks(exchanges: list[dict[str, Any]]) -> None:
    """Change the exchanges of one role, as they are written in a recording."""
    sent: list[str] = []
    masks: dict[str, str] = {}
    for exchange in exchanges:
        sent += [text for message in exchange["sent"]["messages"] for text in message.values()]
        for secret in secrets_in(as_json([exchange.get(part) for part in _SAID])):
            if (
                len(secret) >= SHORTEST_REDACTED
                and secret not in masks
                and any(secret in text for text in reversed(sent))
            ):
                masks[secret] = numbered(len(masks) + 1)
    if not masks:
        return
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, sorted(masks, key=len, reverse=True)))})(?!\w)")

    def change(part: Any) -> Any:
        return each_text(part, lambda text: pattern.sub(lambda found: masks[found[0]], text))

    for exchange in exchanges:
        exchange["sent"]["messages"] = change(exchange["sent"]["messages"])
        exchange |= {part: change(exchange[part]) for part in (*_TEXTS, "original") if part in exchange}
        for call in exchange.get("tool_calls", ()):
            call["args"] = change(call["args"])
