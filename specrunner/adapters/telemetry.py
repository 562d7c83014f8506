"""Turns off what the frameworks would report about a run, to their makers or to a collector."""

import os
from typing import Any

_OFF = {
    "OTEL_SDK_DISABLED": "true",
    "CREWAI_DISABLE_TELEMETRY": "true",
    "CREWAI_DISABLE_VERSION_CHECK": "true",
    "CREWAI_TRACING_ENABLED": "false",
    "PYDANTIC_AI_NO_BANNER": "1",
    "PYDANTIC_AI_NO_VERSION_CHECK": "1",
    # LiteLLM, which they all can use, would fetch a list of prices as it is imported.
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
}


def turn_off(environ: Any = os.environ) -> None:
    environ.update(_OFF)


def skip(original: Any, /, *args: Any, **kwargs: Any) -> None:
    """For a function that starts a trace, whatever the variables say."""


def configure_logfire(original: Any, /, **options: Any) -> Any:
    return original(**options | {"send_to_logfire": False})
