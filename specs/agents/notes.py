"""Keeps each user's notes in the long-term store, so that they outlast a conversation."""

from dataclasses import dataclass

from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langchain_openai import ChatOpenAI


@dataclass
class Context:
    user_id: str


def shelf(runtime):
    return ("notes", runtime.context.user_id)


@tool
def create_note(title: str, text: str, runtime: ToolRuntime[Context]) -> str:
    """Write a new note."""
    runtime.store.put(shelf(runtime), title, {"text": text})
    return f"Created {title}."


@tool
def read_note(title: str, runtime: ToolRuntime[Context]) -> str:
    """The text of a note."""
    note = runtime.store.get(shelf(runtime), title)
    return note.value["text"] if note else f"There is no note {title}."


@tool
def update_note(title: str, text: str, runtime: ToolRuntime[Context]) -> str:
    """Replace the text of a note."""
    if not runtime.store.get(shelf(runtime), title):
        return f"There is no note {title}."
    runtime.store.put(shelf(runtime), title, {"text": text})
    return f"Updated {title}."


@tool
def delete_note(title: str, runtime: ToolRuntime[Context]) -> str:
    """Remove a note."""
    runtime.store.delete(shelf(runtime), title)
    return f"Deleted {title}."


agent = create_agent(
    ChatOpenAI(model="gpt-4o"),
    [create_note, read_note, update_note, delete_note],
    system_prompt="You keep the user's notes. Read a note before you quote it.",
    context_schema=Context,
)
