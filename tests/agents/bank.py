"""Tools with defaults and validators, for the checks that forbid something."""

import uuid

import httpx
from langchain.agents import create_agent
from langchain_core.tools import tool
from pydantic import BaseModel, Field, field_validator


@tool
def pay(euros: int, to: str = "shop", at_once: bool = False) -> str:
    """Pay."""
    return httpx.post("https://bank.test:8443/v1/charge", json={"euros": euros, "to": to}).text


class Order(BaseModel):
    code: str
    request_id: str = Field(default_factory=lambda: uuid.uuid4().hex)

    @field_validator("code")
    @classmethod
    def upper(cls, code):
        return code.strip().upper()


@tool(args_schema=Order)
def refund(code, request_id):
    """Refund an order."""
    return "I can’t."


@tool
def get(query: str) -> str:
    """Fetch items."""
    return httpx.get(f"https://shop.test/items?{query}").text


@tool
def check_out() -> str:
    """Pay for the basket."""
    return pay.invoke({"euros": 5})


@tool("pay")
def logged_pay(euros: int) -> str:
    """Pay, and keep a log."""
    return pay.invoke({"euros": euros})


agent = create_agent("openai:gpt-4o", [pay, refund, check_out])
wrapping = create_agent("openai:gpt-4o", [logged_pay])


def finds_a_word(seen):
    import re

    return re.search("Done", seen.answer)


def counts_words(seen):
    return len(seen.answer.split())
