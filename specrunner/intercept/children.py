"""What a child process of the agent is given: no real key, the test's own files, and perhaps a proxy."""

import os
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from specrunner.addresses import host_of
from specrunner.harness import session
from specrunner.intercept import audit
from specrunner.intercept.child_keys import Keys
from specrunner.intercept.files import layer
from specrunner.intercept.files.for_child import in_a_copy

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
_proxy: dict[str, str] = {}
# By this the end of the run finds a child that has left its parent, also one that was given an empty environment.
_of_the_run = {name: value for name, value in os.environ.items() if name == "SPECRUNNER_RUN"}


def use_proxy(port: int, allow_hosts: tuple[str, ...]) -> None:
    """Only native code and child processes see it. Python's own clients have the guard."""
    variables = dict.fromkeys(_PROXY_NAMES, f"http://{os.getpid()}:x@127.0.0.1:{port}")
    variables["no_proxy"] = ",".join(host_of(each).removeprefix("*") or "*" for each in allow_hosts)
    _proxy.update(variables | {name.upper(): value for name, value in variables.items()}, NODE_USE_ENV_PROXY="1")
    for name, value in _proxy.items():
        os.putenv(name, value)


def sealed(
    command: Any, cwd: Any = None, env: Mapping[Any, Any] | None = None
) -> tuple[str, list[str], dict[str, str]]:
    """The working folder, the words and the environment that the child gets in place of these."""
    words, folder = list(map(os.fsdecode, command)), os.path.abspath(os.fsdecode(cwd or "."))
    given = {os.fsdecode(name): os.fsdecode(value) for name, value in (os.environ if env is None else env).items()}
    given |= _of_the_run
    if session.running and session.running.is_live:
        return in_a_copy(folder, words, given, str)
    keys = Keys(given, words, folder)
    return in_a_copy(folder, list(map(keys.hidden, words)), keys.environment() | _proxy, keys.hidden_in_dotenv)


class DriverProcess(subprocess.Popen[bytes]):
    """A process that runs the agent for us. It seals the agent itself, and may serve many tests."""


def popen(original: Any, process: Any, /, *args: Any, **kwargs: Any) -> None:
    if isinstance(process, DriverProcess):
        before = audit.started_a_process
        original(process, *args, **kwargs)
        audit.started_a_process = before
        return
    given = dict(zip(_POPEN_PARAMETERS, args, strict=False)) | kwargs
    is_one = isinstance(given["args"], str | bytes | os.PathLike)
    folder, words, env = sealed([given["args"]] if is_one else given["args"], given.get("cwd"), given.get("env"))
    original(process, **given | {"args": words[0] if is_one else words, "cwd": folder, "env": env})


def system(original: Any, command: Any) -> int:
    code = subprocess.call(command, shell=True)
    return code if os.name == "nt" else code << 8 if code >= 0 else -code


def in_uvloop(original: Any, loop: Any, protocol: Any, *command: Any, **options: Any) -> Any:
    options["cwd"], words, options["env"] = sealed(command, options.get("cwd"), options.get("env"))
    return original(loop, protocol, *words, **options)


def posix_spawn(original: Any, path: Any, argv: Any, env: Any, **options: Any) -> Any:
    folder, words, variables = sealed([path, *argv], None, env)
    with _inherited(folder, {}):
        return original(words[0], words[1:], variables, **options)


def start_process(original: Any, process: Any) -> None:
    """Of multiprocessing. A fork needs the copy too, as the test would not learn of changes to the fork's layer."""
    folder, _, variables = sealed(["python"])
    with _inherited(folder, variables):
        original(process)


def describe_parent(original: Any, name: str) -> Any:
    """A new interpreter is told where to work and to import from, and an agent may find its files by `__file__`."""
    data = original(name)
    with layer.changing() as files:
        return data | {"dir": files.find(data["dir"]), "sys_path": list(map(files.find, data["sys_path"]))}


@contextmanager
def _inherited(folder: str, variables: dict[str, str]) -> Iterator[None]:
    """For ways to start a child that take neither. The agent's other threads see no change from Python."""
    with layer.real_paths():
        before = os.getcwd()
        os.chdir(folder)
    for name, value in variables.items():
        os.putenv(name, value)
    try:
        yield
    finally:
        with layer.real_paths():
            os.chdir(before)
        for name in variables.keys() - _proxy.keys():
            if (own := dict(os.environ).get(name)) is None:
                os.unsetenv(name)
            else:
                os.putenv(name, own)
