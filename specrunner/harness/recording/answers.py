"""How a service's answer is written in a recording."""

import base64
import re
from contextlib import suppress
from typing import Any

from specrunner.harness.secrets import learn_from_message
from specrunner.masking import MASK, mask
from specrunner.masking.shapes import JWT_CLAIMS
from specrunner.masking.text import mask_keeping_numbers, mask_known

_KEPT_HEADER = re.compile(r"content-(type|disposition|range)|location|link|retry-after|etag|x-total(-count|-pages)?")


def as_answer(status: int, headers: dict[str, list[str]], body: bytes) -> dict[str, Any]:
    """As a mock's keys. Of the headers, only those that are known to hold no credential."""
    learn_from_message(((name, each) for name in headers for each in headers[name]), body.decode(errors="replace"))
    kept = {name: values[0] for name, values in sorted(headers.items()) if _KEPT_HEADER.fullmatch(name)}
    return {"status": status, **({"headers": kept} if kept else {}), **_body(body)}


def _body(body: bytes) -> dict[str, Any]:
    """As text even when it is JSON: a tool that hands the body on must get the same characters."""
    try:
        text = re.sub(rf"{JWT_CLAIMS}[\w-]++(?!\.[\w-])", _unsigned, body.decode())
        return {"text": mask_keeping_numbers(text)}
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(mask_known(body.decode("latin-1")).encode("latin-1")).decode()}


def _unsigned(jwt: re.Match[str]) -> str:
    """An agent may read when a JWT expires. Without its signature it is no credential."""
    header, claims, _ = jwt[0].split(".")
    with suppress(ValueError):
        masked = mask(base64.urlsafe_b64decode(f"{claims}==").decode())
        return f"{header}.{base64.urlsafe_b64encode(masked.encode()).decode().rstrip('=')}.{MASK}"
    return MASK
