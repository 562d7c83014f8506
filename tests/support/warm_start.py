"""Starts the command line without the two seconds that Python takes to import LangChain and a provider's client.

One process does those imports, and each run is a fork of it that goes on as `python -m specrunner` does, with its own
arguments, folder, environment and exit code. What this cannot show is an import that is missing or comes too late:
tests of that are marked `cold`, and `pytest --cold` starts every run in a new interpreter.
"""

import gc
import importlib.util
import json
import os
import pkgutil
import runpy
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

PATIENCE = 600
NEED_A_FRAMEWORK = tuple(f"{name}.adapter" for name in ("crewai", "google_adk", "openai_agents", "pydantic_ai"))
LIBRARIES = (
    "langchain.agents",
    "langchain.chat_models",
    "langchain_anthropic",
    "langchain_aws",
    "langchain_google_genai",
    "langchain_openai",
    "anthropic.resources",
    "openai.resources",
    "aiohttp",
    "httpcore",
    "httpcore2",
)


class WarmStart:
    def __init__(self, env):
        self._env, self._process = env, None

    def run(self, args, folder, env):
        """The exit code of a run, and all that it printed."""
        if self._process is None:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            # Given as text, since specrunner would take a file here for the agent's code and show it in tracebacks.
            command = [sys.executable, "-P", "-c", Path(__file__).read_text(encoding="utf-8")]
            self._process = subprocess.Popen(command, env=self._env | {"PYTHONHASHSEED": "0"}, text=True, **pipes)
        with tempfile.NamedTemporaryFile() as output:
            order = {"args": args, "folder": str(folder), "env": env, "output": output.name}
            print(json.dumps(order), file=self._process.stdin, flush=True)
            code = self._process.stdout.readline()
            assert code, "The process that warm runs are forked from has ended. Try --cold."
            return int(code), Path(output.name).read_text(encoding="utf-8")

    def close(self):
        if self._process:
            self._process.communicate()


def _import_everything():
    gc.disable()
    for name in LIBRARIES:
        # Which HTTP clients there are depends on the providers' versions.
        if importlib.util.find_spec(name):
            importlib.import_module(name)
    for module in pkgutil.walk_packages(importlib.import_module("specrunner").__path__, "specrunner."):
        if module.name != "specrunner.__main__" and not module.name.endswith(NEED_A_FRAMEWORK):
            importlib.import_module(module.name)
    gc.freeze()
    gc.enable()


def _become_the_command(args, folder, env, output):
    with open(os.devnull) as nothing, open(output, "a") as file:
        os.dup2(nothing.fileno(), 0)
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    signal.alarm(PATIENCE)
    sys.argv[1:] = args
    runpy.run_module("specrunner", run_name="__main__", alter_sys=True)


def _serve():
    _import_everything()
    for line in sys.stdin:
        if pid := os.fork():
            print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
        else:
            _become_the_command(**json.loads(line))
            return


if __name__ == "__main__":
    _serve()
