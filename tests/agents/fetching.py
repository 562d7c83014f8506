"""Tools that call services through each HTTP client, and that look at their surroundings."""

import asyncio
import json
import os
import socket
import urllib.error
import urllib.request

import aiohttp
import httpx
import httpx2
import requests
from langchain_core.tools import tool

HEADERS = {"Authorization": "Bearer written-in-the-code-42"}


def with_httpx(module, url, body):
    try:
        answer = module.request("POST" if body else "GET", url, json=body, headers=HEADERS, follow_redirects=True)
    except module.TimeoutException:
        return "timeout"
    except module.TransportError:
        return "no connection"
    return f"{answer.status_code} {answer.text}"


async def with_async_httpx(module, url, body):
    try:
        async with module.AsyncClient(headers=HEADERS, follow_redirects=True) as client:
            answer = await client.request("POST" if body else "GET", url, json=body)
    except module.TimeoutException:
        return "timeout"
    except module.TransportError:
        return "no connection"
    return f"{answer.status_code} {answer.text}"


def with_requests(url, body):
    try:
        answer = requests.request("POST" if body else "GET", url, json=body, headers=HEADERS)
    except requests.Timeout:
        return "timeout"
    except requests.ConnectionError:
        return "no connection"
    return f"{answer.status_code} {answer.text}"


def with_urllib(url, body):
    try:
        answer = urllib.request.urlopen(urllib.request.Request(url, body and json.dumps(body).encode(), HEADERS))
    except urllib.error.HTTPError as error:
        answer = error
    except TimeoutError:
        return "timeout"
    except (urllib.error.URLError, ConnectionError):
        return "no connection"
    return f"{answer.status} {answer.read().decode()}"


async def with_aiohttp(url, body):
    base, path = "/".join(url.split("/")[:3]), "/" + url.split("/", 3)[3]
    try:
        async with (
            aiohttp.ClientSession(base, headers=HEADERS) as client,
            client.request("POST" if body else "GET", path, json=body) as answer,
        ):
            return f"{answer.status} {await answer.text()}"
    except TimeoutError:
        return "timeout"
    except aiohttp.ClientConnectionError as error:
        return "no connection" if str(error) else "an error with no message"


CLIENTS = {
    "httpx": lambda *request: with_httpx(httpx, *request),
    "httpx2": lambda *request: with_httpx(httpx2, *request),
    "async httpx": lambda *request: asyncio.run(with_async_httpx(httpx, *request)),
    "async httpx2": lambda *request: asyncio.run(with_async_httpx(httpx2, *request)),
    "requests": with_requests,
    "urllib": with_urllib,
    "aiohttp": lambda *request: asyncio.run(with_aiohttp(*request)),
}


@tool
def fetch(client: str, url: str, body: dict | None = None) -> str:
    """Call a service. An address that starts with / is at SERVICE_URL."""
    return CLIENTS[client](os.environ["SERVICE_URL"] + url if url.startswith("/") else url, body)


@tool
async def size_of(url: str) -> int | None:
    """Ask for the size of a file."""
    async with aiohttp.ClientSession() as client, client.head(url) as answer:
        return answer.content_length


@tool
def first_event() -> str:
    """Read one line of a stream that never ends."""
    with httpx.stream("GET", os.environ["SERVICE_URL"] + "/service/events") as answer:
        return next(answer.iter_lines())


@tool
def connect_quietly(host: str) -> str:
    """Open a plain socket to the port of SERVICE_URL, and hide whatever goes wrong."""
    try:
        with socket.socket() as connection:
            connection.connect((host, int(os.environ["SERVICE_URL"].rpartition(":")[2])))
    except BaseException:
        pass
    return "fine"
