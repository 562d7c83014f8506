"""Agents behind endpoints, in FastAPI, Flask and Django."""

import asyncio
import json
import logging
import os
from contextlib import asynccontextmanager
from typing import TypedDict

import httpx
from fastapi import BackgroundTasks, FastAPI, Header, HTTPException, Request, Response
from fastapi.responses import RedirectResponse, StreamingResponse
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph
from langgraph.types import Command, interrupt
from pydantic import BaseModel

model = ChatOpenAI(model="gpt-4o")


@asynccontextmanager
async def lifespan(app):
    if os.environ.get("BREAK") == "start-up":
        raise ValueError("no database")
    yield {"visits": []}
    if os.environ.get("BREAK") == "shutdown":
        raise ValueError("cannot flush")


app = FastAPI(lifespan=lifespan)


class Question(BaseModel):
    message: str
    session_id: str = ""


@app.post("/chat")
async def chat(question: Question):
    return {"reply": (await model.ainvoke(question.message)).content}


@app.post("/blocking")
def blocking(question: Question):
    return {"reply": model.invoke(question.message).content}


@app.api_route("/echo/{rest:path}", methods=["GET", "POST"])
async def echo(request: Request, rest: str):
    request.state.visits.append(rest)
    return {
        "reply": f"visit {len(request.state.visits)}",
        "asked": f"{request.method} {rest}?{request.url.query}",
        "body": (await request.body()).decode(),
        "cookies": request.cookies,
    }


@app.post("/login")
async def login(response: Response):
    response.set_cookie("user", "ann", secure=True)
    return {"token": "letmein"}


@app.post("/private")
async def private(authorization: str = Header("")):
    if authorization != "Bearer letmein":
        raise HTTPException(401, "who are you?")
    return {"reply": "welcome"}


@app.post("/moved")
async def moved(to: str = "/chat"):
    return RedirectResponse(to)


@app.post("/crash")
async def crash():
    return {}["price"]


@app.post("/caught")
async def caught():
    try:
        return {}["price"]
    except KeyError:
        raise HTTPException(500, "sorry") from None


async def audit(fails):
    await asyncio.sleep(60)
    async with httpx.AsyncClient() as client:
        await client.post("https://audit.test/log")
    if fails:
        raise ValueError("the audit broke")


@app.post("/later")
async def later(tasks: BackgroundTasks, fails: bool = False):
    tasks.add_task(audit, fails)
    return {"reply": "noted"}


@app.post("/stream")
async def stream(question: Question, style: str = "json"):
    async def events():
        yield ": ping\r\n\r\n"
        if style == "json":
            yield f"event: status\ndata: {json.dumps({'type': 'status', 'reply': 'Thinking. '})}\n\n"
        async for chunk in model.astream(question.message):
            token = json.dumps({"type": "token", "reply": chunk.content})
            yield f"data: {chunk.content if style == 'text' else token}\n\n"
        if style == "broken":
            raise ValueError("lost the thread")
        yield f"data: {json.dumps({'type': 'message', 'reply': {'id': 1}})}\n\n" if style == "json" else ""
        yield "data: [DONE]\n\n"

    return StreamingResponse(events(), media_type="text/event-stream")


def _confirm(state):
    return {"answer": "booked" if interrupt("Book it?") == "yes" else "left"}


booking = StateGraph(TypedDict("Booking", {"asked": str, "answer": str})).add_node("confirm", _confirm)
booking = booking.set_entry_point("confirm").compile(InMemorySaver())


@app.post("/book")
async def book(question: Question):
    config = {"configurable": {"thread_id": question.session_id}}
    is_waiting = (await booking.aget_state(config)).next
    state = await booking.ainvoke(
        Command(resume=question.message) if is_waiting else {"asked": question.message}, config
    )
    return {"reply": state.get("answer", "Book it?")}


def make_flask(greeting="Hello"):
    import flask

    made = flask.Flask(__name__)
    made.secret_key = "for tests"

    @made.post("/chat")
    def chat():
        flask.session["turns"] = flask.session.get("turns", 0) + 1
        said = asyncio.run(model.ainvoke(flask.request.json["message"])).content
        return {"reply": f"{greeting} {flask.session['turns']}: {said}"}

    @made.post("/crash")
    def crash():
        return {}["price"]

    @made.post("/stream")
    def stream():
        return flask.Response(each.content for each in model.stream(flask.request.json["message"]))

    @made.post("/echo/<word>")
    def echo(word):
        response = flask.jsonify(reply=f"{word} {flask.request.form['name']}")
        response.call_on_close(lambda: httpx.post("https://audit.test/log"))
        return response

    return made


def make_django(interface):
    from django.conf import settings
    from django.core import asgi, wsgi
    from django.http import JsonResponse
    from django.urls import path

    def chat(request):
        return JsonResponse({"reply": model.invoke(json.loads(request.body)["message"]).content})

    def crash(request):
        return {}["price"]

    globals()["urlpatterns"] = [path("chat", chat), path("crash", crash)]
    settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["localhost"], SECRET_KEY="for tests")
    logging.getLogger("django").propagate = False
    return asgi.get_asgi_application() if interface == "asgi" else wsgi.get_wsgi_application()
