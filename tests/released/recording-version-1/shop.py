import os

import httpx
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware


def pay(amount: int) -> str:
    """Take a payment."""
    return httpx.post(f"{os.environ['SERVICE_URL']}/service/pay?currency=EUR", content=str(amount)).text


agent = create_agent("openai:gpt-4o", [pay], middleware=[HumanInTheLoopMiddleware({"pay": True})])
