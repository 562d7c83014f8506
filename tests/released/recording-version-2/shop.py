import os
import uuid
from datetime import datetime

import httpx
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware
from langchain_openai import ChatOpenAI, OpenAIEmbeddings


def pay(amount: int) -> str:
    """Take a payment."""
    order = {"amount": amount, "id": str(uuid.uuid4()), "at": datetime.now().isoformat()}
    OpenAIEmbeddings(check_embedding_ctx_length=False).embed_query(f"Payment {order['id']}")
    with httpx.Client(base_url=os.environ["SERVICE_URL"], headers={"Authorization": "Bearer made-up-0001"}) as client:
        client.post("/receipts", data={"for": order["id"]}, files={"scan": b"\xff\x00"})
        client.put("/stamps", content=b"\xff\x01")
        return client.post("/service/pay?currency=EUR", json=order).text


agent = create_agent(
    ChatOpenAI(model="gpt-4o", temperature=0.5),
    [pay],
    system_prompt=f"It is {datetime.now().astimezone():%A, %d %B %Y, %H:%M %Z}.",
    middleware=[HumanInTheLoopMiddleware({"pay": True})],
)
