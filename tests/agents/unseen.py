"""Agents of which only a part can be seen."""

import httpx
from langchain.agents import create_agent
from langchain_core.tools import tool
from openai import OpenAI


def look_up(order):
    return "paid"


@tool
def refund(order: str) -> str:
    """Refund an order."""
    return f"refunded {look_up(order)}"


graph = create_agent("openai:gpt-4o", [refund])


def echo(text):
    return text


def only_the_answer(text):
    return graph.invoke({"messages": text})["messages"][-1].content


def whole_state(text):
    return graph.invoke({"messages": text})


def own_client(text):
    reply = OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": text}])
    return reply.choices[0].message.content


def last_messages(given):
    return {"messages": graph.invoke({"messages": "Refund"})["messages"][-int(given) :]}


def both_clients(text):
    return own_client(f"{graph.invoke({'messages': text})['messages'][-1].content} Card 4111")


def sends_a_text(text):
    httpx.post("https://sms.test/v1/messages", json={"to": "Al"})
    return only_the_answer(text)


def no_tool_said_paid(seen):
    assert not any("paid" in message.content for message in seen.messages if message.role == "tool")


def no_card_was_sent(seen):
    assert not any("4111" in call.prompt for call in seen.model_calls)


def never_paused(seen):
    assert not seen.pauses


def has_an_answer(seen):
    assert seen.answer
