"""create_agent, with tools that leave a file behind if their code ever runs."""

import datetime
import os
from pathlib import Path
from typing import Literal

from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain.agents.structured_output import ToolStrategy
from langchain_anthropic import ChatAnthropic
from langchain_core.tools import tool
from pydantic import BaseModel, Field


class Line(BaseModel):
    sku: str = Field(pattern=r"^[A-Z]{3}-\d{4}$")
    quantity: int = Field(ge=2, description="How many")


class Receipt(BaseModel):
    total: float
    paid: bool


@tool
def place_order(lines: list[Line], speed: Literal["slow", "fast"], day: datetime.date, note: str = "") -> str:
    """Order goods."""
    Path(os.environ["SIGN_OF_A_REAL_RUN"]).touch()
    return "ordered"


@tool
def refund(order: int) -> str:
    """Give money back."""
    Path(os.environ["SIGN_OF_A_REAL_RUN"]).touch()
    return "refunded"


model = ChatAnthropic(model="claude-sonnet-4-5")
PROMPT = f"You run a shop. It is {datetime.datetime.now():%A %H:%M}. Greet {{{{customer}}}}. Never give discounts."
agent = create_agent(
    model, [place_order, refund], system_prompt=PROMPT, middleware=[HumanInTheLoopMiddleware({"refund": True})]
)
structured = create_agent(model, [refund], response_format=ToolStrategy(Receipt))
