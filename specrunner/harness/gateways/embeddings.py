"""Vectors for texts: made up, real or replayed."""

import array
import base64
import hashlib
import math
import re
import zlib
from collections.abc import Callable

from specrunner.harness import session
from specrunner.harness.gateways.live import is_own_call, with_retries
from specrunner.harness.recording.normalizer import Normalizer
from specrunner.result import Finding

Vectors = list[list[float]]


def embed(texts: list[str], size: int, call_for_real: Callable[[], Vectors]) -> Vectors:
    if is_own_call.get():
        return call_for_real()
    if not (session.running and session.running.plan.live):
        return [made_up_vector(text, size) for text in texts]
    running = session.current()
    digests = [hashlib.sha256(_as_on_any_run(text).encode(errors="replace")).hexdigest()[:16] for text in texts]
    if running.is_live:
        # Rounded as they are stored, so that a replay ranks results the same way.
        vectors = (array.array("f", each) for each in with_retries(call_for_real, "the embedding model", running, ()))
        stored = dict(zip(digests, (base64.b64encode(each).decode() for each in vectors), strict=True))
        if running.recorder:
            running.recorder.embeddings |= stored
    else:
        stored = running.options.recording.embeddings if running.options.recording else {}
    for digest, text in zip(digests, texts, strict=True):
        if digest not in stored:
            cause = "the recording is out of date: it has no embedding of a text"
            running.log.stop(Finding(cause, actual=text), "stale")
    return [array.array("f", base64.b64decode(stored[digest])).tolist() for digest in digests]


def made_up_vector(text: str, size: int) -> list[float]:
    """Texts that share words lie close together, so that a search still finds the plain match."""
    vector = [0.0] * size
    for word in re.findall(r"\w+", _as_on_any_run(text).casefold()) or [""]:
        vector[zlib.crc32(word.encode(errors="replace")) % size] += 1
    length = math.hypot(*vector)
    return [each / length for each in vector]


def _as_on_any_run(text: str) -> str:
    """A query often holds an id that a tool has just made up, or the time."""
    normalizer = Normalizer(())
    return normalizer.steady(text) if normalizer.tells_the_time(text) else normalizer.without_ids(text)
