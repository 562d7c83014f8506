"""What a provider's SDK does around a model call, and must not do for one that no provider will answer."""

import inspect
from functools import cache, partial
from operator import call
from typing import Any

from specrunner.harness import hooks, session
from specrunner.harness.gateways.live import own_call
from specrunner.harness.model import origin
from specrunner.intercept.callers import called_from
from specrunner.masking import PLACEHOLDER


def _is_answered_here() -> bool:
    """A direct call to an allowed host goes out as plain traffic."""
    return bool(origin.current() or (session.running and not session.running.plan.allow_hosts))


def sign_in(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    """For a function that gets a token or signs a request. A real one needs the real date, and is never recorded."""
    if not _is_answered_here():
        return original(*args, **kwargs)
    with own_call():
        return original(*args, **kwargs) if hooks.asks_own_model() else PLACEHOLDER


def sign_for_aws(original: Any, signer: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Requests to the other services of AWS are signed here too."""
    is_for_a_model = origin.current() or signer.signing_name == "bedrock"
    return sign_in(original, signer, *args, **kwargs) if is_for_a_model else original(signer, *args, **kwargs)


async def sign_in_async(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not _is_answered_here():
        return await original(*args, **kwargs)
    with own_call():
        return await original(*args, **kwargs) if hooks.asks_own_model() else PLACEHOLDER


def build_openai(original: Any, client: Any, /, **options: Any) -> None:
    """Its key may be a function that fetches one."""
    if callable(fetch := options.get("api_key")):
        is_async = inspect.iscoroutinefunction(client.close)
        options["api_key"] = partial(sign_in_async if is_async else sign_in, fetch)
    original(client, **options)


def _has_failed() -> bool:
    return bool((asking := origin.current()) and asking.has_failed)


def needs_retry(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    """A scripted error answers the SDK's retries too, so they would only take time."""
    return False if _has_failed() else original(*args, **kwargs)


def pause_between_tries(original: Any, kind: type, seconds: float = 0) -> Any:
    return original(kind, 0 if _has_failed() else seconds)


def tls_context(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Google's SDK reads all certificates three times for each client, and ADK makes a client for each event loop."""
    is_unused = session.running and not session.running.is_live and called_from(("google.genai.",))
    return (_made_once if is_unused else call)(original, *args, **kwargs)


_made_once = cache(call)
