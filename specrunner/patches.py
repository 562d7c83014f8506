"""Every place where specrunner changes a library, or relies on a private name of one.

Each is checked as it is installed. They are named as text, so that nothing is imported before its group is needed.
"""

import functools
import inspect
import pkgutil
import sys
from typing import Any, NamedTuple


class PatchFailed(Exception):
    """A library no longer has something that a test depends on."""


class Patch(NamedTuple):
    """One place in a library. With neither `replace` nor `alter`, it only has to be there."""

    target: str
    replace: str = ""
    """A function of ours that is called in the target's place, with the target as its first argument."""
    alter: str = ""
    """A function of ours that is given the target, and changes it."""
    if_imported: bool = False
    """The library need not be installed."""
    saves_time: bool = False
    """Tests run just as well without it."""


_THREADS = [
    Patch("threading:Thread.start", "intercept.threads:start_thread"),
    Patch("threading:Thread.join", "intercept.threads:wait_for_one"),
    Patch("threading:Event.set", "intercept.queues:put"),
    Patch("threading:Event.wait", "intercept.queues:wait_for_signal"),
    Patch("queue:Queue.put", "intercept.queues:put"),
    Patch("queue:Queue.get", "intercept.queues:get"),
    Patch("queue:Queue.task_done", "intercept.queues:task_done"),
    Patch("queue:Queue.join", "intercept.queues:join"),
    Patch("queue:SimpleQueue", alter="intercept.queues:follow_simple_queues"),
    Patch("asyncio:Event.set", "intercept.queues:put"),
    Patch("asyncio:Event.wait", "intercept.queues:await_signal"),
    Patch("asyncio:Queue.put_nowait", "intercept.queues:put"),
    Patch("asyncio:Queue.get_nowait", "intercept.queues:get"),
    Patch("asyncio:Queue.task_done", "intercept.queues:task_done"),
    Patch("asyncio:Queue.join", "intercept.queues:await_join"),
    Patch("concurrent.futures:ThreadPoolExecutor.submit", "intercept.threads:submit"),
    Patch("concurrent.futures:ThreadPoolExecutor.shutdown", "intercept.threads:shutdown"),
    Patch("concurrent.futures:Future.result", "intercept.threads:wait_for_one"),
    Patch("concurrent.futures:wait", "intercept.threads:wait_for_each"),
    Patch("asyncio.tasks:Task", alter="intercept.tasks:follow_awaits"),
    Patch("asyncio:gather", "intercept.tasks:gather"),
    Patch("asyncio:as_completed", "intercept.tasks:as_completed"),
    Patch("asyncio:wait", "intercept.tasks:wait"),
    Patch("asyncio:wrap_future", "intercept.tasks:wrap_future"),
    Patch("asyncio:create_task", "intercept.tasks:start_task"),
    Patch("asyncio:ensure_future", "intercept.tasks:start_task"),
    Patch("asyncio:BaseEventLoop.create_task", "intercept.tasks:start_task"),
    Patch("asyncio:BaseEventLoop.run_in_executor", "intercept.tasks:start_task"),
    Patch("asyncio:TaskGroup.create_task", "intercept.tasks:start_in_group"),
    Patch("asyncio:TaskGroup.__aexit__", "intercept.tasks:leave_group"),
]
_ANYIO = [
    Patch("anyio._backends._asyncio:TaskGroup._spawn", "intercept.tasks:start_in_group"),
    Patch("anyio._backends._asyncio:TaskGroup.__aexit__", "intercept.tasks:leave_group"),
]
_PROCESS = [
    Patch("os:environ", alter="intercept.environment:hide_keys"),
    Patch("os:environ._data"),
    Patch("random:_inst"),
    Patch("sys:addaudithook", alter="intercept.sockets:listen"),
    Patch("socket:socket.connect", "intercept.sockets:connect"),
    Patch("socket:socket.connect_ex", "intercept.sockets:connect"),
]
_OFFLINE = [Patch("sys:modules", alter="intercept.offline_tiktoken:add_plugin")]
_WATCH = [
    Patch("sys:addaudithook", alter="worker.file_uses:listen"),
    Patch("sys:meta_path", alter="worker.file_uses:note_missing_modules"),
    *(Patch(f"os:{name}", "worker.file_uses:probe") for name in ("stat", "lstat", "access")),
    *(Patch(f"os:{name}", alter="worker.file_uses:keep_abilities") for name in ("stat", "lstat", "access")),
]
_HTTP = [
    Patch("vcr.cassette:Cassette._try_play_response"),
    Patch("vcr.cassette:Cassette._append_filtered_request"),
    Patch("vcr.patch:patch_cassette", alter="intercept.http_clients:patch_clients"),
    Patch("vcr.stubs:VCRConnection.getresponse", "intercept.http_clients:get_response"),
    Patch("httpx:HTTPTransport.handle_request.__wrapped__", if_imported=True),
    Patch("httpx:HTTPTransport.handle_request", "intercept.http_clients:httpx_request", if_imported=True),
    Patch("httpx2:HTTPTransport.handle_request", "intercept.http_clients:httpx_request", if_imported=True),
    Patch("httpx:AsyncHTTPTransport.handle_async_request", "intercept.http_clients:httpx_async", if_imported=True),
    Patch("httpx2:AsyncHTTPTransport.handle_async_request", "intercept.http_clients:httpx_async", if_imported=True),
    Patch("aiohttp:ClientSession._request", "intercept.http_clients:aiohttp_request", if_imported=True),
    Patch("aiohttp:ClientSession._build_url", if_imported=True),
    Patch("aiohttp:ClientSession._prepare_headers", if_imported=True),
]
_MODELS = "langchain_core.language_models"
_LANGCHAIN = [
    Patch("sys:modules", alter="adapters.langchain.deferred_imports:skip_httpx_command_line", saves_time=True),
    Patch("sys:modules", alter="adapters.langchain.deferred_imports:defer_langsmith_types", saves_time=True),
    Patch("pydantic:BaseModel", alter="adapters.langchain.deferred_imports:defer_langsmith_schemas", saves_time=True),
    *(Patch(f"{_MODELS}:BaseChatModel.{name}") for name in ("_generate", "_agenerate", "_stream", "_astream")),
    *(Patch(f"{_MODELS}:BaseLLM.{name}") for name in ("_generate", "_agenerate", "_stream", "_astream")),
    Patch(f"{_MODELS}:BaseLanguageModel", alter="adapters.langchain.offline:count_tokens_offline"),
    Patch(f"{_MODELS}:BaseChatModel", alter="adapters.langchain.chat_models:patch_subclasses"),
    Patch(f"{_MODELS}:BaseChatModel._generate_with_cache", "adapters.langchain.chat_models:without_cache"),
    Patch(f"{_MODELS}:BaseChatModel._agenerate_with_cache", "adapters.langchain.chat_models:without_cache"),
    Patch(f"{_MODELS}:BaseLLM", alter="adapters.langchain.text_models:patch_subclasses"),
    Patch("langchain_core.embeddings:Embeddings", alter="adapters.langchain.offline:patch_embeddings"),
    *(Patch(f"langchain_core.tools:BaseTool.{name}") for name in ("_run", "_arun")),
    *(Patch(f"langchain_core.tools:BaseTool.{name}") for name in ("_filter_injected_args", "_injected_args_keys")),
    Patch("langchain_core.tools:BaseTool._parse_input", "adapters.langchain.tools:parse_input"),
    Patch("langchain_core.tools:BaseTool.run", "adapters.langchain.tools:run"),
    Patch("langchain_core.tools:BaseTool.arun", "adapters.langchain.tools:arun"),
    *(Patch(f"langgraph.types:PregelExecutableTask.{name}") for name in ("name", "path", "config", "writes")),
    Patch("langgraph.pregel._runner:run_with_retry", "adapters.langchain.nodes:run"),
    Patch("langgraph.pregel._runner:arun_with_retry", "adapters.langchain.nodes:arun"),
    # Tasks of the functional API all belong to one step. They are parallel until their caller waits.
    Patch("langgraph.pregel._runner:_call", "intercept.tasks:start_branch"),
    Patch("langgraph.pregel._runner:_acall", "intercept.tasks:start_branch"),
    Patch("langsmith.utils:get_env_var.cache_clear"),
    # Importing the adapter tries every public name that it uses.
    Patch("specrunner.adapters.langchain.adapter:LangChain"),
]
GROUPS = {
    "threads": ("Python", _THREADS),
    "process": ("Python", _PROCESS),
    "anyio": ("anyio", _ANYIO),
    "offline": ("Python", _OFFLINE),
    "watch": ("Python", _WATCH),
    "http": ("HTTP libraries", _HTTP),
    "langchain": ("LangChain", _LANGCHAIN),
}


def install(group: str) -> None:
    """Once for a process, and for all that are forked from it."""
    library, patches = GROUPS[group]
    for patch in patches:
        try:
            _apply(patch)
        except Exception as error:
            if not patch.saves_time:
                raise PatchFailed(
                    f"specrunner does not work with the installed {library}, so the run was stopped.\n"
                    f"It relies on {patch.target}: {type(error).__name__}: {error}\n"
                    "Upgrade specrunner, or install the versions that it asks for."
                ) from None


def around(original: Any, replacement: Any) -> Any:
    """It keeps the original's signature and async kind, as libraries look at both."""

    def call(*args: Any, **kwargs: Any) -> Any:
        return replacement(original, *args, **kwargs)

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        return await replacement(original, *args, **kwargs)

    return functools.wraps(original)(call_async if inspect.iscoroutinefunction(replacement) else call)


def _apply(patch: Patch) -> None:
    module, _, path = patch.target.partition(":")
    if patch.if_imported and module not in sys.modules:
        return
    owner_path, _, name = path.rpartition(".")
    owner = pkgutil.resolve_name(f"{module}:{owner_path}")
    target = getattr(owner, name)
    if patch.replace:
        setattr(owner, name, around(target, pkgutil.resolve_name(f"specrunner.{patch.replace}")))
    elif patch.alter:
        pkgutil.resolve_name(f"specrunner.{patch.alter}")(target)
