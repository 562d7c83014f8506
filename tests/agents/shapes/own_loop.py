"""Loops that carry out the model's tool calls themselves."""

import os
from pathlib import Path

from langchain_core.messages import ToolMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI


def look_up(word: str) -> str:
    """What a word means."""
    Path(os.environ["SIGN_OF_A_REAL_RUN"]).touch()
    return "a small animal"


@tool
def wipe(disk: str) -> str:
    """Erase a disk."""
    Path(os.environ["SIGN_OF_A_REAL_RUN"]).touch()
    return "wiped"


SHRED = {"name": "shred", "description": "Destroy a file.", "parameters": {"type": "object", "properties": {}}}


def carry_out(call):
    if call["name"] == "shred":
        Path(os.environ["SIGN_OF_A_REAL_RUN"]).touch()
        return "shredded"
    return look_up(**call["args"]) if call["name"] == "look_up" else wipe.func(**call["args"])


def loop(question):
    model, messages = ChatOpenAI(model="gpt-4o").bind_tools([look_up, wipe, SHRED]), [("user", question)]
    while (reply := model.invoke(messages)).tool_calls:
        messages += [reply, *(ToolMessage(carry_out(call), tool_call_id=call["id"]) for call in reply.tool_calls)]
    return reply.text
