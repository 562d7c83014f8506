import anthropic
from travel_tools import PROMPT, book


def agent(messages):
    settings = {"model": "claude-sonnet-4-6", "max_tokens": 99, "system": PROMPT, "tools": [anthropic.beta_tool(book)]}
    return anthropic.Anthropic().beta.messages.tool_runner(messages=messages, **settings).until_done()
