"""Puts every seam in place, once for a process and all that are forked from it."""

from urllib.parse import urlsplit

import langsmith
from langchain_core.tracers.langchain import wait_for_all_tracers

from specrunner.adapters.langchain import chat_models, offline, steps, tools
from specrunner.intercept import concurrency, sockets


def install_seams() -> None:
    concurrency.install()
    for seam in (chat_models, offline, tools, steps):
        seam.install()


def set_tracing(enabled: bool) -> None:
    """This outranks the variables, which an agent may set for itself."""
    langsmith.utils.get_env_var.cache_clear()  # type: ignore[attr-defined]
    langsmith.configure(enabled=enabled)
    if enabled:
        sockets.always_allowed.append(urlsplit(langsmith.utils.get_api_url(None)).netloc)


def flush_traces() -> None:
    wait_for_all_tracers()
