"""How a service's answer is written in a recording."""

import base64
import re
from contextlib import suppress
from typing import Any

from specrunner.harness.compression import compress, decompress
from specrunner.harness.recording.bodies import charset_of, mask_bytes
from specrunner.harness.secrets import learn_from_message
from specrunner.harness.traffic import Incoming
from specrunner.masking import MASK, mask
from specrunner.masking.names import Secrecy, secrecy
from specrunner.masking.shapes import JWT_CLAIMS
from specrunner.masking.text import mask_keeping_numbers

# These are for a proxy or a browser, or tell of a connection that a replay does not have.
_LEFT_OUT = re.compile(
    r"connection|keep-alive|transfer-encoding|alt-svc|via|nel|report(-to|ing-endpoints)|strict-transport-security"
    r"|content-security-policy.*|(permissions|referrer|cross-origin-.*)-policy|x-(frame|content-type)-options"
)


def learn_from_answer(answer: Incoming) -> None:
    plain = decompress(answer.body, answer.header("content-encoding")) or answer.body
    learn_from_message(answer.headers, plain.decode(errors="replace"))


def as_answer(answer: Incoming, method: str) -> dict[str, Any]:
    """As a mock's keys. Call it when the run's secrets are all known, as Base64 cannot be masked later."""
    headers: dict[str, list[str]] = {}
    for name, value in sorted(((name.lower(), value) for name, value in answer.headers), key=lambda each: each[0]):
        if not _LEFT_OUT.fullmatch(name) and (name != "content-length" or method == "HEAD"):
            headers.setdefault(name, []).append(_without_secret(name, value))
    kept = {name: values[0] if len(values) == 1 else values for name, values in headers.items()}
    body = _body(answer.body, answer.header("content-encoding"))
    return {"status": answer.status, **({"headers": kept} if kept else {}), **body}


def _without_secret(name: str, value: str) -> str:
    if name == "set-cookie":
        pair, semicolon, attributes = value.partition(";")
        cookie, equals, content = pair.partition("=") if "=" in pair else ("", "", pair)
        # An empty value deletes the cookie.
        return f"{cookie}{equals}{MASK}{semicolon}{attributes}" if content.strip('" ') else value
    return MASK if secrecy(name) >= Secrecy.UNLESS_WORDS else value


def _body(body: bytes, encoding: str) -> dict[str, Any]:
    """As text even when it is JSON: a tool that hands the body on must get the same characters."""
    plain = decompress(body, encoding)
    # Some servers name a charset as the encoding, and clients pass over what they do not know.
    if plain is not None or not body or compress(b"", encoding) is None:
        with suppress(UnicodeDecodeError):
            if charset_of(readable := body if plain is None else plain) == "utf-8":
                text = re.sub(rf"{JWT_CLAIMS}[\w-]++(?!\.[\w-])", _unsigned, readable.decode())
                return {"text": mask_keeping_numbers(text)}
    if plain is None:
        # What cannot be read cannot be masked. These words show in the report if the agent needs the bytes.
        return _as_base64(f"Not recorded, as no installed library can read this answer as {encoding}".encode())
    return _as_base64(compress(mask_bytes(plain), encoding) or b"")


def _as_base64(body: bytes) -> dict[str, Any]:
    return {"base64": base64.b64encode(body).decode()}


def _unsigned(jwt: re.Match[str]) -> str:
    """An agent may read when a JWT expires. Without its signature it is no credential."""
    header, claims, _ = jwt[0].split(".")
    with suppress(ValueError):
        masked = mask(base64.urlsafe_b64decode(f"{claims}==").decode())
        return f"{header}.{base64.urlsafe_b64encode(masked.encode()).decode().rstrip('=')}.{MASK}"
    return MASK
