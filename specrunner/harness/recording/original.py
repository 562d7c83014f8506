"""How a provider's own JSON is written in a recording: with a pointer for each thing that is written beside it."""

import json
from typing import Any

from specrunner import masking
from specrunner.harness.model.exchange import Reply
from specrunner.masking.store import SHORTEST

_SAID = ("text", "content", "refusal", "thinking", "reasoning", "reasoning_content")
_ARGUMENTS = ("arguments", "input", "args")
# Only the provider can read these, and a replay never asks it. An SDK may insist on Base64.
_SEALED = ("signature", "thoughtSignature", "thought_signature", "encrypted_content", "redactedContent")
_SEAL = {"<sealed>": "c2VhbGVkIGJ5IHRoZSBwcm92aWRlcg=="}


def _pointed_at(reply: Reply) -> dict[str, Any]:
    parts: dict[str, Any] = {"<text>": reply.text, "<refusal>": reply.refusal, "<reasoning>": reply.reasoning}
    for number, call in enumerate(reply.tool_calls, 1):
        parts[f"<args {number}>"] = call.args
        for name, separators in (("JSON", None), ("compact JSON", (",", ":"))):
            parts[f"<args {number} as {name}>"] = json.dumps(call.args, ensure_ascii=False, separators=separators)
    return parts


def shortened(reply: Reply) -> Any:
    # Beside structured output, a text is not written.
    parts = {
        name: part for name, part in _pointed_at(reply).items() if part and not (reply.structured and name == "<text>")
    }

    def shorten(value: Any, key: str = "") -> Any:
        if key in _SEALED and isinstance(value, str) and len(value) >= SHORTEST:
            # An agent may print a whole reply into a later prompt.
            masking.add(value)
            return "<sealed>"
        kinds = ("<args",) if key in _ARGUMENTS else ("<text", "<re") if key in _SAID else ()
        if pointer := next((name for name, part in parts.items() if name.startswith(kinds) and part == value), None):
            return pointer
        if isinstance(value, dict) and key not in _ARGUMENTS:
            is_sealed = value.get("type") == "redacted_thinking"
            return {k: shorten(each, _SEALED[0] if is_sealed and k == "data" else k) for k, each in value.items()}
        return [shorten(each) for each in value] if isinstance(value, list) else value

    return shorten(reply.original)


def restored(original: Any, reply: Reply) -> Any:
    parts = _pointed_at(reply) | _SEAL

    def restore(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: restore(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(restore, value))
        if value == "<sealed>":
            masking.add(parts[value])
        return parts.get(value, value)

    return restore(original)
