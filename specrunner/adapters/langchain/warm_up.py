"""A provider's SDK does slow work at its first call. Done in the host, no worker has to do it again."""

import sys
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage

# Objects of our own, as the agent's may have hooks that would count the call.
_MODELS: dict[str, list[tuple[str, dict[str, Any]]]] = {
    "langchain_openai": [("ChatOpenAI", {"use_responses_api": each}) for each in (False, True)],
    "langchain_anthropic": [("ChatAnthropic", {})],
    "langchain_google_genai": [("ChatGoogleGenerativeAI", {"api_key": "none"})],
    "langchain_aws": [("ChatBedrockConverse", {"region_name": "us-east-1", "provider": "anthropic"})],
}
_TOOL = {"name": "tool", "description": "A tool.", "parameters": {"type": "object", "properties": {}}}


def warm_up() -> None:
    """Every reply calls a tool named `tool`."""
    asked = AIMessage("", tool_calls=[{"name": "tool", "args": {}, "id": "1"}])
    messages = [SystemMessage("a"), HumanMessage("b"), asked, ToolMessage("c", tool_call_id="1")]
    for package in _MODELS.keys() & sys.modules.keys():
        for name, options in _MODELS[package]:
            with suppress(Exception):
                model = getattr(sys.modules[package], name)(model="model", **options)
                tools = model.bind_tools([_TOOL]).kwargs
                model._generate(messages, **tools)
                list(model._stream(messages, **tools))
