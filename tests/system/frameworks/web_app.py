"""A web app around the `ask` of a kind's agent.py, which is an async function from text to text."""

from agent import ask
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route


async def chat(request):
    return JSONResponse({"reply": await ask((await request.json())["text"])})


app = Starlette(routes=[Route("/chat", chat, methods=["POST"])])
