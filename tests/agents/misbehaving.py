"""An agent whose tool misbehaves on request."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.tools import tool


def _start_a_child(note, **options):
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], **options)
    Path(note).write_text(f"{os.getpid()} {child.pid}")


@tool
def act(how: str, note: str = "") -> str:
    """Misbehave."""
    print(f"acting: {how}")
    if how.startswith("child"):
        _start_a_child(note, start_new_session="detached" in how)
    if how.endswith("hang"):
        threading.Event().wait()
    if how.endswith("freeze"):
        ctypes.PyDLL("kernel32").Sleep(600_000) if os.name == "nt" else ctypes.PyDLL(None).sleep(600)
    if how.endswith("exit"):
        os._exit(7)
    if how == "segfault":
        os.kill(os.getpid(), signal.SIGSEGV)
    if how == "quit":
        sys.exit(0)
    if how == "kill the host":
        os.kill(os.getppid(), signal.SIGKILL)
        threading.Event().wait()
    if how == "close output":
        sys.stdout.close()
    if how == "flood":
        print("line\n" * 1_000_000, "the end")
    if how == "ask":
        input()
    if how == "leak":
        print(os.environ[note])
        raise ValueError(f"{'x' * 60} {os.environ[note]}")
    return "done"


def build(model):
    return create_agent(model, [act])
