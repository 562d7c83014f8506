"""An app whose requests and streams have less usual forms."""

import json

from fastapi import FastAPI, Form, Request, Response, UploadFile
from fastapi.responses import RedirectResponse, StreamingResponse

app = FastAPI()
PIECES = [[{"type": "text", "text": "SAFE"}], " in ", 42]


@app.api_route("/stream", methods=["GET", "POST"])
def stream(kind: str = "text/event-stream", prefix: str = "data: "):
    return StreamingResponse((f"{prefix}{json.dumps({'reply': each})}\n\n" for each in PIECES), media_type=kind)


@app.api_route("/echo", methods=["GET", "POST"])
async def echo(request: Request):
    return {"reply": {"query": request.url.query, "body": (await request.body()).decode(), "cookies": request.cookies}}


@app.post("/login")
def login(request: Request, response: Response):
    response.set_cookie("user", "ann", domain=request.url.hostname)


@app.post("/away")
def away():
    return RedirectResponse("https://sso.test/", 302)


@app.post("/documents")
async def documents(file: UploadFile, topic: str = Form()):
    return {"reply": f"{topic} {file.filename} {file.content_type} {(await file.read()).decode()}"}
