"""Agents whose runs are never quite the same. CHANGE names the one thing that has been edited since the recording."""

import gzip
import io
import json
import os
import random
import secrets
import socket
import string
import tempfile
import time
import urllib.request
import uuid
import zipfile
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import httpx
import requests
from langchain.chat_models import init_chat_model
from langchain_openai import OpenAIEmbeddings
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import MessagesState, StateGraph
from langgraph.types import interrupt

try:
    from langchain_core.utils.uuid import uuid7
except ImportError:  # LangChain 0.3
    from uuid import uuid4 as uuid7

URL = os.environ.get("SHOP_URL", "")
STARTED, SESSION = datetime.now(), uuid.uuid4()
model = init_chat_model("openai:gpt-4o")
paused = StateGraph(MessagesState).add_node("ask", lambda state: interrupt("Sure?")).set_entry_point("ask")


def was(name, then, now):
    return now if os.environ.get("CHANGE") == name else then


def ids(text):
    made = [
        SESSION,
        uuid.uuid1(),
        uuid7(),
        f"ORD-{uuid.uuid4().hex[:6].upper()}",
        secrets.token_urlsafe(12),
        secrets.randbelow(10**6),
        "".join(secrets.choice(string.ascii_letters) for _ in range(10)),
        "".join(random.choices(string.ascii_uppercase + string.digits, k=8)),
        "".join(str(random.randint(0, 9)) for _ in range(8)),
        f"{random.randint(1, 99_999):05}",
        os.urandom(8).hex(),
        os.path.basename(tempfile.mktemp(".pdf", "")),
        object(),
        paused.compile(InMemorySaver())
        .invoke({"messages": []}, {"configurable": {"thread_id": "1"}})
        .get("__interrupt__", ""),
    ]
    said = model.invoke(" ".join(map(str, made))).text
    return str(all(str(each) in said for each in made if len(str(each)) > 2 and type(each) is not object))


def times(text):
    now = datetime.now()
    read = [
        f"{STARTED:%A} {STARTED.isoformat()} {now.astimezone():%j %Z}",
        now,
        datetime.now(ZoneInfo("UTC")).isoformat(),
        now + timedelta(days=was("deadline", 1, 2)),
        (now + timedelta(days=180)).astimezone().utcoffset(),
        time.time(),
    ]
    model.invoke(str(read))
    return f"{now.astimezone():%Z} {now - STARTED < timedelta(minutes=30)}"


def search(text):
    embeddings = OpenAIEmbeddings(check_embedding_ctx_length=False)
    return str(embeddings.embed_query(f"cat {secrets.token_hex(3)} on {was('day', '2030-03-25', '2030-03-26')}"))


def order(text):
    reference, key = str(uuid.uuid4()), os.environ.get("SHOP_API_KEY_LIVE")
    fields = {"reference": reference, "seats": was("seats", 1, 2)}
    answer = httpx.post(f"{URL}/echo", json=was("key order", fields, dict(reversed(fields.items()))))
    httpx.post(f"{URL}/echo/{was('reference', reference, uuid.uuid4())}")
    httpx.get(f"{URL}/echo", headers={"X-Api-Key": key} if key and was("variable", True, False) else {})
    httpx.get(f"{URL}/echo", params=was("parameter", {"api_key": "made-up-key-1"}, {}))
    scope = {"Stripe-Account": was("account", "acct_1", "acct_2"), "X-Org-Id": os.environ.get("SHOP_ORG", "")}
    httpx.get(f"{URL}/echo", headers=scope | {"X-Attempt": str(time.perf_counter())})
    requests.get(f"{URL}/echo", params={"key": was("key", key, None)})
    return str(answer.json()["reference"] == reference)


def upload(text):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr(zipfile.ZipInfo("a.txt", (2020, 1, 1, 0, random.randrange(60), 0)), was("archive", "a", "b"))
    files = {"photo": ("a.png", was("file", b"\xff\x00", b"\xff\x01")), "all": archive.getvalue()}
    requests.post(f"{URL}/quiet", data={"password": "blue", "id": str(uuid.uuid4())}, files=files)
    requests.put(f"{URL}/quiet", data=was("bytes", b"\x89PNG", b"\x89PNH"))
    packed = gzip.compress(json.dumps({"at": time.time(), "n": was("packed", 1, 2)}).encode())
    return requests.post(f"{URL}/quiet", data=packed, headers={"Content-Encoding": "gzip"}).text


def browse(text):
    with requests.Session() as session:
        first = session.get(f"{URL}/page")
        names = sorted(session.cookies.keys())
        was("cookie", list, session.cookies.clear)()
        size = session.head(f"{URL}/page").headers["Content-Length"]
    with urllib.request.urlopen(f"{URL}/packed/gzip") as answer:
        unpacked = f"{answer.headers['Content-Encoding']} {gzip.decompress(answer.read()).decode()}"
    others = [httpx.get(f"{URL}/packed/{name}").text for name in ("deflate", "zstd")]
    return f"{names} {first.headers['X-Tag']} {size} {unpacked} {others}"


def downloads(text):
    """Only the last request shows that the ticket is a secret."""
    wide, packed, archive, labelled, _, ticket = (
        requests.get(f"{URL}/file/{name}") for name in ("wide", "gz", "zip", "labelled", "unreadable", "ticket")
    )
    requests.get(f"{URL}/quiet", headers={"X-Api-Key": ticket.content[1:].decode()})
    texts = gzip.decompress(packed.content), zipfile.ZipFile(io.BytesIO(archive.content)).read("a.json")
    return str([each["seats"] for each in (wide.json(), labelled.json(), *map(json.loads, texts))])


def counts(text):
    """What a replay cannot know of."""
    return model.invoke(f"Took {time.perf_counter_ns()}x").text


def uses_a_socket(text):
    with socket.create_connection(("127.0.0.1", int(URL.rpartition(":")[2]))) as connection:
        connection.sendall(b"GET /quiet HTTP/1.0\r\n\r\n")
        connection.recv(1000)
    return model.invoke(text).text
