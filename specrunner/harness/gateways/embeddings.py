"""Vectors for texts: made up, real or replayed."""

import array
import base64
import math
import re
import zlib
from collections.abc import Callable

from specrunner.harness import session
from specrunner.harness.gateways.live import is_own_call, with_retries
from specrunner.harness.gateways.retrieval import note_embedded
from specrunner.harness.recording.looks import as_on_any_run
from specrunner.result import Finding

Vectors = list[list[float]]
# By a part of the model's name. The first that fits counts, and the usual size is 1536.
_SIZES = {
    "text-embedding-3-large|gemini-embedding": 3072,
    "all-minilm|bge-small|embed-.*light-v3": 384,
    "voyage-3-lite": 512,
    "embedding-00[1245]|nomic-embed|embeddinggemma|bge-base|mpnet-base": 768,
    "titan-embed-(text-v2|image)|embed-(english|multilingual)-v3|mistral-embed|mxbai-embed-large|bge-(m3|large)"
    "|voyage-(code-)?[34]|jina-embeddings-v3": 1024,
}


def size_of(model: str) -> int:
    return next((size for pattern, size in _SIZES.items() if re.search(pattern, model, re.IGNORECASE)), 1536)


def embed(texts: list[str], size: int, call_for_real: Callable[[], Vectors]) -> Vectors:
    if is_own_call.get():
        return call_for_real()
    note_embedded(texts, vectors := _vectors(texts, size, call_for_real))
    return vectors


def _vectors(texts: list[str], size: int, call_for_real: Callable[[], Vectors]) -> Vectors:
    if not (session.running and session.running.plan.live):
        return [made_up_vector(text, size) for text in texts]
    running = session.current()
    if running.is_live:
        # Rounded as they are stored, so that a replay ranks results the same way.
        vectors = [array.array("f", each) for each in with_retries(call_for_real, "the embedding model", running, ())]
        if running.recorder:
            running.recorder.embeddings |= zip(
                texts, (base64.b64encode(each).decode() for each in vectors), strict=True
            )
        return [each.tolist() for each in vectors]
    return [array.array("f", base64.b64decode(_recorded(text, running))).tolist() for text in texts]


def _recorded(text: str, running: session.Session) -> str:
    vector = None
    if recording := running.options.recording:
        stored, digest = recording.embeddings, running.normalizer.digest
        vector = stored.get(digest(text, ())) or stored.get(digest(text, recording.embedded))
    if not vector:
        running.log.stop(Finding("the recording is out of date: it has no embedding of a text", actual=text), "stale")
    return vector


def made_up_vector(text: str, size: int) -> list[float]:
    """Texts that share words lie close together, so that a search still finds the plain match."""
    vector = [0.0] * size
    for word in re.findall(r"\w+", as_on_any_run(text).casefold()) or [""]:
        vector[zlib.crc32(word.encode(errors="replace")) % size] += 1
    length = math.hypot(*vector)
    return [each / length for each in vector]
