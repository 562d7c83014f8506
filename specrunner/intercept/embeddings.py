"""Made-up vectors for a request in OpenAI's way, as most embedding services are asked."""

import array
import base64
import json
from contextlib import suppress

from specrunner.harness import session
from specrunner.harness.gateways.embeddings import made_up_vector, size_of
from specrunner.harness.gateways.http import as_seen
from specrunner.harness.gateways.retrieval import note_embedded
from specrunner.harness.traffic import Incoming, Outgoing


def made_up_answer(request: Outgoing) -> Incoming | None:
    """In a test with a real model, or with a mock for it, the request is one like any other."""
    if not request.url.partition("?")[0].endswith("/embeddings"):
        return None
    plan = session.current().plan
    if plan.live or any(mock.fits(as_seen(request)) for mock in plan.http_mocks):
        return None
    with suppress(ValueError, LookupError, TypeError):
        body = json.loads(request.body)
        texts = body["input"] if isinstance(body["input"], list) else [body["input"]]
        size = body.get("dimensions") or size_of(str(body.get("model")))
        vectors = [made_up_vector(str(text), size) for text in texts]
        note_embedded(list(map(str, texts)), vectors)
        is_packed = body.get("encoding_format") == "base64"
        written = (base64.b64encode(array.array("f", each)).decode() if is_packed else each for each in vectors)
        data = [{"object": "embedding", "index": index, "embedding": each} for index, each in enumerate(written)]
        whole = {"object": "list", "data": data, "usage": {"prompt_tokens": 0, "total_tokens": 0}}
        return Incoming(200, [("content-type", "application/json")], json.dumps(whole).encode())
    return None
