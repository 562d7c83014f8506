"""The environment that an agent sees: placeholder keys unless it runs live, and no tracing unless asked for."""

import importlib
import io
import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from specrunner import masking
from specrunner.harness.project import Project
from specrunner.harness.user_code import is_users_file
from specrunner.harness.user_imports import CannotLoad
from specrunner.load.test import Setup
from specrunner.masking import PLACEHOLDER
from specrunner.source import shown_path

_TRACING = [f"{prefix}_TRACING{version}" for prefix in ("LANGSMITH", "LANGCHAIN") for version in ("", "_V2")]
_SAVE_AS_UTF8 = "Save it again with the encoding UTF-8."
_OF_LANGSMITH = ("LANGSMITH_", "LANGCHAIN_")
_OF_A_PROVIDER = re.compile(
    "(ANTHROPIC|AZURE_OPENAI|GOOGLE|GEMINI|GROQ|MISTRAL|CO|COHERE|DEEPSEEK|XAI|TOGETHER|FIREWORKS|OPENROUTER)_API_KEY"
)
# What provider classes will not be built without, besides a key.
_LIBRARY_NEEDS = {
    ("langchain_aws", "AWS_DEFAULT_REGION"): "us-east-1",
    ("langchain_openai.chat_models.azure", "AZURE_OPENAI_ENDPOINT"): "https://placeholder.invalid",
    ("openai.lib.azure", "AZURE_OPENAI_ENDPOINT"): "https://placeholder.invalid",
    ("openai.lib.azure", "OPENAI_API_VERSION"): "2024-10-21",
}

_real_keys: dict[str, str | None] = {}
_pinned: dict[str, str | None] = {}
_hides_keys = _invents_keys = _traces = False


class _Environ(os._Environ):  # type: ignore[type-arg]
    """An environment that invents a key for code that needs one. A key that is merely there can switch on a branch."""

    def __getitem__(self, name: str) -> Any:
        try:
            return super().__getitem__(name)
        except KeyError:
            if _invents_keys and name not in _pinned and (invented := _invented(name)):
                return invented
            raise

    def __setitem__(self, name: str, value: str) -> None:
        masking.learn({name: value})
        if sys._getframe(1).f_globals.get("__name__", "").startswith("dotenv"):
            if (loaded := from_dotenv(name, value)) is None:
                return
            value = loaded
        super().__setitem__(name, value)


def from_dotenv(name: str, value: str) -> str | None:
    """What a variable that the agent loads from a file is set to, or None if it must stay as it is."""
    return None if name in _pinned else _hidden(name, value)


def _invented(name: str) -> str | None:
    if name.startswith(_OF_LANGSMITH):
        return None
    frame, insists = sys._getframe(2), True
    while frame.f_back and frame.f_globals.get("__name__") in ("os", "collections.abc", "_collections_abc"):
        if frame.f_code.co_name in ("pop", "setdefault"):
            return None
        frame, insists = frame.f_back, False
    module = frame.f_globals.get("__name__", "")
    if not masking.API_KEY_NAME.search(name):
        return next(
            (value for (owner, key), value in _LIBRARY_NEEDS.items() if key == name and module.startswith(owner)), None
        )
    if module.startswith(("langchain", "pydantic_ai.providers")):
        return PLACEHOLDER if name.endswith("_API_KEY") else None
    if is_users_file(frame.f_code.co_filename):
        return PLACEHOLDER if insists else None
    # Google's SDK warns when it finds both of its keys.
    is_second = module.startswith("google.") and name == "GEMINI_API_KEY"
    return PLACEHOLDER if _OF_A_PROVIDER.fullmatch(name) and not is_second else None


def _hidden(name: str, value: str) -> str:
    if not (_hides_keys and masking.is_api_key(name, value)) or (_traces and name.startswith(_OF_LANGSMITH)):
        return value
    if value != PLACEHOLDER:
        _real_keys[name] = value
    return PLACEHOLDER


def prepare(setup: Setup, project: Project, traces: bool) -> None:
    global _hides_keys, _invents_keys, _traces
    _hides_keys, _invents_keys, _traces = not setup.live, not setup.live or bool(setup.model), traces
    declared = _declared_by(project)
    # Settings libraries read .env for themselves, but a variable that is set comes first.
    beside = read_dotenv(project.root, ".env")
    masking.learn(beside)
    keys_beside = {name: value for name, value in beside.items() if masking.is_api_key(name, value)}
    # LangSmith's key must not go without the address that it is for.
    keys_beside |= {name: value for name, value in beside.items() if traces and name.startswith(_OF_LANGSMITH)}
    masking.learn(declared)
    masking.learn(os.environ)
    # LangGraph's server lays the variables of langgraph.json over those that it was started with.
    variables = {**keys_beside, **declared, **os.environ, **(declared if project.graph_id else {})}
    os.environ.update({name: _hidden(name, value) for name, value in variables.items()})
    if _hides_keys:
        _real_keys.setdefault("OPENAI_API_KEY", None)
        os.environ.update(OPENAI_API_KEY=PLACEHOLDER, AWS_EC2_METADATA_DISABLED="true")
    given = {**dict(setup.env), **dict.fromkeys(_TRACING), "LANGSMITH_TRACING": str(traces).lower()}
    masking.learn(given)
    _set(given)
    for name in given:
        _real_keys.pop(name, None)
    _pinned.update(given)
    if "openai" in sys.modules:
        # Imported ahead for another agent. Its top module reads settings, which must be this agent's.
        importlib.reload(sys.modules["openai"])


def given_by_spec() -> dict[str, str]:
    return {name: value for name, value in _pinned.items() if value is not None}


def hide_keys(environ: Any) -> None:
    environ.__class__ = _Environ


def _declared_by(project: Project) -> dict[str, str]:
    declared = project.manifest.get("env") or {}
    if isinstance(declared, dict):
        return {name: str(value) for name, value in declared.items() if value is not None}
    return read_dotenv(project.root, declared, is_strict=True)


def read_dotenv(folder: str, name: str, is_strict: bool = False) -> dict[str, str]:
    """The server takes only UTF-8. Keys must be found in any encoding, so that they can be hidden."""
    if not os.path.isfile(path := os.path.join(folder, name)):
        return {}
    from dotenv import dotenv_values

    with open(path, "rb") as file:
        data = file.read()
    text = data.decode("utf-8-sig" if is_strict else json.detect_encoding(data), errors="replace")
    if is_strict and (bad := re.search("[\0\ufffd]", text)):
        line = text.count("\n", 0, bad.start()) + 1
        raise CannotLoad(f"its variables in {shown_path(path)}:{line} are not saved as UTF-8", _SAVE_AS_UTF8)
    values = dotenv_values(stream=io.StringIO(text.replace("\0", ""), newline=None))
    return {key: value for key, value in values.items() if value is not None}


def name_the_file(original: Any, dotenv: Any) -> Any:
    """The agent's own load_dotenv fails as it would in production, but says which file it could not read."""
    try:
        return original(dotenv)
    except UnicodeDecodeError as error:
        error.reason = f"the file {dotenv.dotenv_path} is not saved as UTF-8. {_SAVE_AS_UTF8}"
        raise


def replace_variables(variables: dict[str, str]) -> None:
    now = dict(os.environ)
    _set({name: variables.get(name) for name, _ in now.items() ^ variables.items()})


def _set(variables: dict[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


@contextmanager
def real_keys() -> Iterator[None]:
    """For building a model that will really be called."""
    global _invents_keys
    invented, _invents_keys = _invents_keys, False
    hidden = {name: os.environ.get(name) for name in _real_keys}
    _set(_real_keys)
    try:
        yield
    finally:
        _set(hidden)
        _invents_keys = invented
