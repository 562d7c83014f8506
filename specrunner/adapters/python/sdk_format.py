"""Finds out which SDK a plain function uses, to give it that SDK's messages and to read that SDK's replies."""

import inspect
import re
from collections.abc import Callable, Iterable
from typing import Any

from specrunner.adapters import sdk_messages
from specrunner.adapters.arguments import parameters_of
from specrunner.adapters.base import MessageFormat
from specrunner.adapters.sdk import SdkAdapter
from specrunner.harness.parts import Parts
from specrunner.spec.test import InputMessage
from specrunner.transcript import Message

# The first of these packages that a function uses decides.
_PROTOCOLS = {
    "agents": "openai_responses",
    "google.adk": "gemini",
    "litellm": "openai_chat",
    "openai": "openai_chat",
    "anthropic": "anthropic",
    "google.genai": "gemini",
    "ollama": "ollama",
}
_OF_AN_SDK = (*(f"{each}.types" for each in (*_PROTOCOLS, "groq", "together")), "ollama._types", "mistralai.")
_NAMES_LANGCHAINS = re.compile(r"langchain|(Base|Any|Human|AI)Message\b")
_NAMES_MAPPINGS = re.compile(r"(?i)dict|mapping|Param\b")


class SdkFormat:
    """The messages of one protocol, or of a framework that has its own."""

    def __init__(self, protocol: str, frameworks: list[SdkAdapter], other: Callable[[], MessageFormat]) -> None:
        """`other` is for the messages of LangChain, which a function may use out of sight."""
        self._protocol, self._frameworks, self._other = protocol, frameworks, other

    def from_input(self, given: list[InputMessage]) -> list[Any]:
        return sdk_messages.from_input(given)

    def to_message(self, message: Any) -> Message:
        return sdk_messages.plain(message) if isinstance(message, Message) else self._other().to_message(message)

    def as_messages(self, value: Any) -> list[Any]:
        if not (isinstance(value, list) and all(isinstance(each, Message) for each in value)):
            return self._other().as_messages(value)
        own = (each.own_messages(value) for each in self._frameworks)
        return next(filter(None, own), None) or sdk_messages.written(value, self._protocol)

    def read(self, output: Any) -> list[Message] | None:
        """None if it is no conversation."""
        if not isinstance(output, list):
            return None
        own = (each.read_messages(output) for each in self._frameworks)
        return next(filter(None, own), None) or sdk_messages.read(output, self._protocol)

    def stream_in(self, output: Any) -> Any:
        for framework in self._frameworks:
            output = framework.stream_in(output)
        return output

    def answer_in(self, output: Any) -> Any:
        """What a reply or a piece of one says, if it is an SDK's object."""
        for framework in self._frameworks:
            output = framework.output_in(output)
        if not type(output).__module__.startswith(_OF_AN_SDK):
            return output
        if hasattr(output, "choices"):
            output = next((getattr(each, "delta", None) or each.message for each in output.choices), None)
        for name in ("output_parsed", "parsed_output", "parsed"):
            if (data := getattr(output, name, None)) is not None:
                return data
        return _text_in(output)


def _text_in(value: Any) -> str:
    if isinstance(value, list):
        return "".join(map(_text_in, value))
    if isinstance(value, str | None):
        return value or ""
    kind = str(getattr(value, "type", ""))
    if "." in kind and kind != "response.output_text.delta":
        return ""
    found = (getattr(value, name, None) for name in ("output_text", "text", "content", "delta", "message"))
    return _text_in(next(filter(None, found), None))


def _takes_langchains(function: Any, parts: Parts) -> bool:
    """What the parameter declares comes first, then the libraries that are used, then how messages are read."""
    declared = str(getattr(parameters_of(function).get("messages"), "annotation", ""))
    if _NAMES_LANGCHAINS.search(declared) or _NAMES_MAPPINGS.search(declared):
        return _NAMES_LANGCHAINS.search(declared) is not None
    if any(each.startswith(("langchain", "langgraph")) for each in parts.libraries):
        return True
    constants = getattr(getattr(inspect.unwrap(function), "__code__", None), "co_consts", ())
    if parts.libraries & {*_PROTOCOLS, "pydantic_ai", "crewai", "botocore", "boto3"} or "content" in constants:
        return False
    return "content" in parts.names or not parts.libraries


def format_for(
    function: Any, parts: Parts, adapters: Iterable[object], langchains: Callable[[], MessageFormat]
) -> SdkFormat | None:
    """None stands for LangChain's messages."""
    if _takes_langchains(function, parts):
        return None
    used = parts.libraries
    protocol = next((_PROTOCOLS[each] for each in _PROTOCOLS if each in used), "openai_chat")
    if "openai" in used and "responses" in parts.names and "completions" not in parts.names:
        protocol = "openai_responses"
    elif parts.names & {"converse", "converse_stream"}:
        protocol = "bedrock_converse"
    frameworks = [each for each in adapters if isinstance(each, SdkAdapter) and each.package in used]
    return SdkFormat(protocol, frameworks, langchains)
