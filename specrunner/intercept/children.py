"""What a child process of the agent is given: no real key, the test's own files, and perhaps a proxy."""

import os
import subprocess
from collections.abc import Mapping
from typing import Any

from specrunner import masking
from specrunner.addresses import host_of
from specrunner.harness import session
from specrunner.intercept import environment
from specrunner.intercept.files.for_child import in_a_copy
from specrunner.load.find import folders_above
from specrunner.masking import PLACEHOLDER

_HOOKS = os.path.join(os.path.dirname(__file__), "for_children")
_PROXY_NAMES = ("http_proxy", "https_proxy", "all_proxy", "grpc_proxy")
_POPEN_PARAMETERS = (
    "args",
    "bufsize",
    "executable",
    "stdin",
    "stdout",
    "stderr",
    "preexec_fn",
    "close_fds",
    "shell",
    "cwd",
    "env",
)
_SHORTEST_WITHIN_TEXT = 8
_proxy: dict[str, str] = {}


def use_proxy(port: int, allow_hosts: tuple[str, ...]) -> None:
    """Only native code and child processes see it. Python's own clients have the guard."""
    variables = dict.fromkeys(_PROXY_NAMES, f"http://{os.getpid()}:x@127.0.0.1:{port}")
    variables["no_proxy"] = ",".join(host_of(each).removeprefix("*") or "*" for each in allow_hosts)
    _proxy.update(variables | {name.upper(): value for name, value in variables.items()}, NODE_USE_ENV_PROXY="1")
    for name, value in _proxy.items():
        os.putenv(name, value)


def popen(original: Any, process: Any, /, *args: Any, **kwargs: Any) -> None:
    given = dict(zip(_POPEN_PARAMETERS, args, strict=False)) | kwargs
    is_one = isinstance(given["args"], str | bytes | os.PathLike)
    words = list(map(os.fsdecode, [given["args"]] if is_one else given["args"]))
    folder = os.path.abspath(os.fsdecode(given.get("cwd") or "."))
    keys = _Keys(os.environ if given.get("env") is None else given["env"], words, folder)
    is_live = session.running and session.running.is_live
    if not is_live:
        given["env"], words = keys.environment(), list(map(keys.hidden, words))
    given["cwd"], words = in_a_copy(folder, words, str if is_live else keys.hidden)
    # In a copy of the project, uv would point the user's own environment at that copy.
    given["env"] = {**(os.environ if given.get("env") is None else given["env"]), "UV_NO_SYNC": "1"}
    original(process, **given | {"args": words[0] if is_one else words})


def system(original: Any, command: Any) -> int:
    code = subprocess.call(command, shell=True)
    return code if os.name == "nt" else code << 8 if code >= 0 else -code


class _Keys:
    """The real keys that a child could be given, or could load from a .env file for itself."""

    def __init__(self, given: Mapping[Any, Any], words: list[str], folder: str) -> None:
        self._given = {os.fsdecode(name): os.fsdecode(value) for name, value in given.items()}
        scripts = (os.path.join(folder, word) for word in words if word.endswith((".py", ".js", ".ts")))
        folders = {each for start in (folder, *map(os.path.dirname, scripts)) for each in folders_above(start)}
        self._on_disk = {
            name: each for at in folders for name, each in _secrets_in(environment.read_dotenv(at, ".env"))
        }
        found = (*self._on_disk.items(), *_secrets_in(os.environ), *_secrets_in(self._given))
        # What a spec sets under env is passed on purpose.
        self._values = {value for _, value in found}.difference(environment.given_by_spec().values())

    def hidden(self, text: str) -> str:
        for value in sorted(self._values, key=len, reverse=True):
            if text == value or len(value) >= _SHORTEST_WITHIN_TEXT:
                text = text.replace(value, PLACEHOLDER)
        return text

    def environment(self) -> dict[str, str]:
        # A variable that is set comes before one in a .env file.
        variables = {name: environment.given_by_spec().get(name, PLACEHOLDER) for name in self._on_disk}
        variables |= {name: self.hidden(value) for name, value in self._given.items()} | _proxy
        if self._on_disk:
            paths = filter(None, (_HOOKS, variables.get("PYTHONPATH")))
            variables |= {"PYTHONPATH": os.pathsep.join(paths), "SPECRUNNER_PLACEHOLDER": PLACEHOLDER}
        return variables


def _secrets_in(variables: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in variables.items() if masking.is_secret_variable(name, value)]
