"""What each provider's class does when the answer takes longer than its client will wait."""

import importlib
from typing import Any

from specrunner.adapters.langchain.provider_errors import as_langchain_raises
from specrunner.adapters.langchain.replies import family_of


def timeout_within(model: Any, options: dict[str, Any], delay: float) -> tuple[float, Exception] | None:
    """When the client gives up, its own retries included, and its error. None if it waits for the answer."""
    family = family_of(type(model))
    if family in ("openai", "anthropic"):
        client = model.root_client if family == "openai" else model._client
        limit, attempts = options.get("timeout", client.timeout), client.max_retries + 1
        httpx = importlib.import_module(type(client.base_url).__module__.partition(".")[0])
        error = importlib.import_module(family).APITimeoutError(httpx.Request("POST", client.base_url))
        module = "langchain_openai.chat_models.base" if family == "openai" else "langchain_anthropic.chat_models"
        error = as_langchain_raises(error, module, f"_handle_{family}_api_error")
    elif family in ("bedrock", "bedrock_converse"):
        meta = model.client.meta
        # Five attempts are botocore's default.
        limit, attempts = meta.config.read_timeout, meta.config.retries.get("total_max_attempts", 5)
        error = importlib.import_module("botocore.exceptions").ReadTimeoutError(endpoint_url=meta.endpoint_url)
    elif family in ("google_genai", "ollama"):
        own = model._client._client.timeout if family == "ollama" else model.timeout
        limit, attempts = options.get("timeout", own), 1
        error = importlib.import_module("httpx").ReadTimeout("timed out")
    else:
        limit, attempts = getattr(model, "request_timeout", None) or getattr(model, "timeout", None), 1
        error = TimeoutError("timed out")
    seconds = limit[1] if isinstance(limit, tuple) else getattr(limit, "read", limit)
    return (seconds * attempts, error) if isinstance(seconds, int | float) and delay > seconds else None
