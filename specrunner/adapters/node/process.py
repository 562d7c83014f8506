"""The Node process of one worker. The two take turns: each line from Node is a call, and gets one line back."""

import json
import os
import subprocess
import sys
from typing import Any

from specrunner.adapters.node.installation import find_node, lacks_node
from specrunner.adapters.sdk_messages import SdkMessage
from specrunner.harness.plain_data import to_data
from specrunner.intercept.children import DriverProcess
from specrunner.intercept.node.calls import Calls
from specrunner.intercept.node.operations import Json
from specrunner.transcript import ToolCall

_DRIVER = os.path.join(os.path.dirname(__file__), "driver", "start.cjs")
_MARK = b'\x1e{"call"'


class NodeEnded(Exception):
    """The process has ended, as when it ran out of memory."""


class NodeProcess:
    """It ends with its worker."""

    def __init__(self) -> None:
        pipes: Any = dict.fromkeys(("stdin", "stderr"), subprocess.PIPE)
        self._process = DriverProcess([find_node(), _DRIVER], stdout=1, env=dict(os.environ), **pipes)
        self.is_new = True
        if version := self._read().get("tooOld"):
            raise lacks_node(f"it needs Node.js 20.6 or later, and this is {version}")

    def ask(self, command: str, details: Json, calls: Calls) -> Json:
        """Answers Node's calls until it has carried the command out."""
        reply = {"command": command, **details}
        while True:
            assert self._process.stdin
            self._process.stdin.write(json.dumps(reply, default=to_data).encode() + b"\n")
            self._process.stdin.flush()
            calls.take_news((call := self._read())["news"])
            if call["call"] == "done":
                return call
            reply = calls.answer(call)

    def _read(self) -> Json:
        assert self._process.stderr
        while line := self._process.stderr.readline():
            printed, mark, rest = line.partition(_MARK)
            if printed:
                sys.stderr.write(printed.decode(errors="replace"))
            if mark:
                return dict(json.loads(mark[1:] + rest, object_hook=_decoded))
        code = self._process.wait()
        raise NodeEnded(f"Node ended with exit code {code}" if code >= 0 else f"Node ended by signal {-code}")

    def end(self) -> None:
        with self._process:
            self._process.kill()


def _decoded(data: Json) -> Any:
    """`own` has the number by which Node knows a message, and its id."""
    if data.keys() != {"$message"}:
        return data
    said = data["$message"]
    calls = tuple(ToolCall(each["name"], each.get("args"), each["id"]) for each in said.get("calls", ()))
    own = [said["number"], said.get("id")]
    return SdkMessage(said["role"], said["content"], said.get("name"), calls, said.get("status"), own=own)
