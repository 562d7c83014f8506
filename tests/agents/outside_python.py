"""Tools that reach the network with native code, or through other programs."""

import asyncio
import ctypes
import os
import socket
import struct
import subprocess
import sys
from contextlib import suppress


def run(command: str) -> str:
    """Run a shell command, and hide how it went."""
    return subprocess.run(command.replace("PYTHON", sys.executable), shell=True, capture_output=True, text=True).stdout


def start(command: str) -> str:
    """Start a command, and do not wait for it."""
    subprocess.Popen(command, shell=True, start_new_session=True)
    return "started"


def system(command: str) -> str:
    """Run a command the old way."""
    return str(os.system(command))


def connect(port: int, kind: str = "tcp") -> str:
    """Connect as a driver in C does, without letting go of the interpreter."""
    libc = ctypes.PyDLL(None)
    address = struct.pack("H", socket.AF_INET) + struct.pack("!H4s8x", port, socket.inet_aton("127.0.0.1"))
    if kind == "udp":
        return str(libc.sendto(libc.socket(socket.AF_INET, socket.SOCK_DGRAM, 0), b"a", 1, 0, address, len(address)))
    return str(libc.connect(libc.socket(socket.AF_INET, socket.SOCK_STREAM, 0), address, len(address)))


def client(name: str, port: int) -> str:
    """Use a native client, and swallow its errors."""
    with suppress(Exception):
        return str(globals()[f"_{name}"](port))
    return "failed"


def _psycopg(port):
    import psycopg

    with psycopg.connect(f"host=127.0.0.1 port={port} user=postgres") as database:
        return database.execute("delete from customers where id = 0 returning id").rowcount


def _psycopg_async(port):
    import psycopg

    async def ask():
        async with await psycopg.AsyncConnection.connect(host="localhost", port=port, user="postgres") as database:
            return (await database.execute("delete from customers where id = 0")).rowcount

    return asyncio.run(ask())


def _psycopg2(port):
    import psycopg2

    return psycopg2.connect(host="127.0.0.1", port=port, user="postgres").closed


def _curl_cffi(port):
    from curl_cffi import requests

    return requests.get(f"http://127.0.0.1:{port}/service/a").status_code


def _uvloop(port):
    import uvloop

    async def ask():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(b"GET /service/a HTTP/1.0\r\n\r\n")
        return (await reader.readline()).split()[1].decode()

    return uvloop.run(ask())


def _grpc(port):
    import grpc

    with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        return channel.unary_unary("/a/b")(b"", timeout=5)
