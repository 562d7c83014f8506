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
    if_present: bool = False
    """Not every operating system or version has it."""
    saves_time: bool = False
    """Tests run just as well without it."""


_THREADS = [
    Patch("threading:Thread.start", "intercept.threads:start_thread"),
    Patch("threading:Thread.join", "intercept.threads:wait_for_one"),
    Patch("threading:Event.set", "intercept.signals:set_event"),
    Patch("threading:Event.wait", "intercept.signals:wait_for_event"),
    Patch("threading:Condition.__init__", "intercept.signals:make_condition"),
    *(Patch(f"{module}:Semaphore.__init__", "intercept.queues:make_semaphore") for module in ("threading", "asyncio")),
    Patch("queue:Queue.put", "intercept.queues:put"),
    Patch("queue:Queue.get", "intercept.queues:get"),
    Patch("queue:Queue.task_done", "intercept.queues:task_done"),
    Patch("queue:Queue.join", "intercept.queues:join"),
    Patch("queue:SimpleQueue", alter="intercept.queues:follow_simple_queues"),
    Patch("asyncio:Event.set", "intercept.signals:set_event"),
    Patch("asyncio:Event.wait", "intercept.signals:await_event"),
    Patch("asyncio:Queue.put_nowait", "intercept.queues:put"),
    Patch("asyncio:Queue.get_nowait", "intercept.queues:get"),
    Patch("asyncio:Queue.get", "intercept.queues:await_item"),
    Patch("asyncio:Queue.task_done", "intercept.queues:task_done"),
    Patch("asyncio:Queue.join", "intercept.queues:await_join"),
    Patch("concurrent.futures:ThreadPoolExecutor.submit", "intercept.threads:submit"),
    Patch("concurrent.futures:ThreadPoolExecutor.shutdown", "intercept.threads:shutdown"),
    Patch("concurrent.futures:Future.result", "intercept.threads:wait_for_one"),
    Patch("concurrent.futures:wait", "intercept.threads:wait_for_each"),
    Patch("concurrent.futures:Future.set_result", "intercept.futures:set_outcome"),
    Patch("concurrent.futures:Future.set_exception", "intercept.futures:set_outcome"),
    Patch("asyncio:Future._exception"),
    Patch("asyncio.tasks:_GatheringFuture", alter="intercept.futures:follow_awaits"),
    Patch("asyncio:gather", "intercept.tasks:gather"),
    Patch("asyncio:as_completed", "intercept.tasks:as_completed"),
    Patch("asyncio:wait", "intercept.tasks:wait"),
    Patch("asyncio:wrap_future", "intercept.tasks:wrap_future"),
    Patch("asyncio:shield", "intercept.tasks:wrap_future"),
    Patch("asyncio:run_coroutine_threadsafe", "intercept.tasks:start_branch"),
    Patch("asyncio:BaseEventLoop.call_soon_threadsafe", "intercept.tasks:call_from_thread"),
    Patch("asyncio:create_task", "intercept.tasks:start_task"),
    Patch("asyncio:ensure_future", "intercept.tasks:start_task"),
    Patch("asyncio:BaseEventLoop.create_task", "intercept.tasks:start_task"),
    Patch("asyncio:BaseEventLoop.run_in_executor", "intercept.tasks:start_task"),
    Patch("asyncio:TaskGroup.create_task", "intercept.tasks:start_in_group"),
    Patch("asyncio:TaskGroup.__aexit__", "intercept.tasks:leave_group"),
]
_STREAMS = "anyio.streams.memory:MemoryObject"
_PROCESS = [
    Patch("os:environ", alter="intercept.environment:hide_keys"),
    Patch("os:environ._data"),
    Patch("random:_inst"),
    Patch("sys:addaudithook", alter="intercept.audit:listen"),
    Patch("subprocess:Popen.__init__", "intercept.children:popen"),
    Patch("os:system", "intercept.children:system"),
    *(
        Patch(f"os:{name}", "intercept.children:posix_spawn", if_present=True)
        for name in ("posix_spawn", "posix_spawnp")
    ),
    Patch("multiprocessing.process:BaseProcess.start", "intercept.children:start_process"),
    *(Patch(f"socket:{name}", "intercept.sockets:guarded") for name in ("getaddrinfo", "gethostbyname")),
    Patch("socket:socket.connect", "intercept.sockets:connect"),
    Patch("socket:socket.connect_ex", "intercept.sockets:connect"),
]
_CLOCK = [
    *(Patch(target) for target in ("threading:_time", "threading:_PyRLock", "queue:time")),
    *(Patch(f"threading:Condition.{name}") for name in ("_is_owned", "_release_save", "_acquire_restore")),
    Patch("time:sleep", alter="intercept.clock:patch_time"),
    Patch("threading:Lock", alter="intercept.locks:patch_locks"),
    Patch("threading:Condition.wait", "intercept.waits:on_condition"),
    Patch("threading:Thread.join", "intercept.waits:join"),
    Patch("queue:SimpleQueue", alter="intercept.waits:patch_simple_queue"),
    Patch("selectors:DefaultSelector.select", "intercept.waits:in_loop"),
    Patch("asyncio.windows_events:IocpProactor.select", "intercept.waits:in_loop", if_imported=True),
    Patch("socket:socket.connect", "intercept.clock:connect"),
    Patch("socket:socket.connect_ex", "intercept.clock:connect"),
    Patch("concurrent.futures:Future.exception", "intercept.threads:read_error"),
    Patch("concurrent.futures:as_completed", "intercept.threads:as_completed"),
    Patch("asyncio:BaseEventLoop.call_later", "intercept.background:start"),
    Patch("asyncio:BaseEventLoop.call_exception_handler", "intercept.background:in_callback"),
]
_DRAWS = ("randrange", "choice", "choices", "sample", "randbytes")
_RANDOMNESS = [
    Patch(target, "intercept.randomness:draw", if_present=True)
    for target in (
        *("os:urandom", "random:_urandom", "random:random", "random:getrandbits"),
        *(f"random:{owner}{name}" for owner in ("", "Random.") for name in _DRAWS),
        *(f"secrets:{name}" for name in ("choice", "randbelow", "randbits")),
        *(f"uuid:uuid{version}" for version in (1, 6, 7, 8)),
    )
]
_ON_FILES = {
    "open_file": ("builtins:open", "io:open"),
    "open_descriptor": ("os:open",),
    "read": (
        "os:stat",
        "os:lstat",
        "os:access",
        "os:readlink",
        "os:chdir",
        "os:listxattr",
        "os:getxattr",
        "os:statvfs",
    ),
    "change": ("os:chmod", "os:chown", "os:utime", "os:truncate", "os:setxattr"),
    "create": ("os:mkdir", "os:mkfifo"),
    "symlink": ("os:symlink",),
    "link": ("os:link",),
    "remove": ("os:remove", "os:unlink", "os:rmdir"),
    "rename": ("os:rename", "os:replace"),
    "list_folder": ("os:listdir",),
    "scan_folder": ("os:scandir",),
    "working_folder": ("os:getcwd",),
}
_FILES = [
    *(
        Patch(target, f"intercept.files.functions:{function}", if_present=True)
        for function, targets in _ON_FILES.items()
        for target in targets
    ),
    *(Patch(f"{module}:connect", "intercept.files.native:connect_sqlite") for module in ("sqlite3", "sqlite3.dbapi2")),
    Patch("sys:modules", alter="intercept.files.private:follow_early_names"),
    Patch("sys:meta_path", alter="intercept.files.modules:add_finder"),
]


def _on_files(module: str, function: str, *names: str) -> list[Patch]:
    return [Patch(f"{module}:{name}", f"intercept.files.native:{function}", if_present=True) for name in names]


_TABLES = ("csv", "parquet", "ipc", "json", "ndjson")
_PAST_PYTHON = {
    "ssl": _on_files("ssl", "reads", "SSLContext.load_verify_locations"),
    "duckdb": [
        *_on_files("duckdb", "connect_duckdb", "connect"),
        Patch("duckdb:DuckDBPyConnection", alter="intercept.files.native:follow_duckdb_statements", if_present=True),
    ],
    "chromadb.api.rust": _on_files("chromadb.api.rust", "start_chroma", "RustBindingsAPI.start"),
    "faiss": [*_on_files("faiss", "reads", "read_index"), *_on_files("faiss", "writes", "write_index")],
    "lxml.etree": _on_files("lxml.etree", "reads", "parse"),
    "pandas": [*_on_files("pandas", "reads", "read_parquet"), *_on_files("pandas", "writes", "DataFrame.to_parquet")],
    "pyarrow.parquet": [
        *_on_files("pyarrow.parquet", "reads", "read_table", "ParquetFile.__init__"),
        *_on_files("pyarrow.parquet", "writes", "ParquetWriter.__init__"),
    ],
    "polars": [
        *_on_files("polars", "reads", *(f"{verb}_{kind}" for verb in ("read", "scan") for kind in _TABLES)),
        *_on_files("polars", "writes", *(f"DataFrame.write_{kind}" for kind in _TABLES)),
    ],
    "grpc._channel": [Patch("grpc._channel:_deadline", "intercept.clock:in_real_time", if_present=True)],
    "grpc.aio._channel": [
        Patch("grpc.aio._channel:_timeout_to_deadline", "intercept.clock:in_real_time", if_present=True)
    ],
    "uvloop": [Patch(f"uvloop:Loop.subprocess_{kind}", "intercept.children:in_uvloop") for kind in ("exec", "shell")],
    "multiprocessing.spawn": [
        Patch("multiprocessing.spawn:get_preparation_data", "intercept.children:describe_parent")
    ],
}
NATIVE_CLIENTS = {
    "psycopg": [
        Patch("psycopg.connection:conninfo_attempts", "intercept.native_clients:psycopg"),
        Patch("psycopg.connection_async:conninfo_attempts_async", "intercept.native_clients:psycopg"),
    ],
    "psycopg2": [Patch("psycopg2:_connect", "intercept.native_clients:psycopg2")],
    "curl_cffi": [Patch("curl_cffi:Curl.setopt", "intercept.native_clients:curl_option")],
    "uvloop": [
        Patch("uvloop:Loop.create_connection", "intercept.native_clients:uvloop_connection"),
        Patch("uvloop:Loop.sock_connect", "intercept.native_clients:uvloop_socket"),
    ],
}
_OFFLINE = [Patch("sys:modules", alter="intercept.offline_tiktoken:add_plugin")]
_WATCH = [
    Patch("sys:addaudithook", alter="worker.file_uses:listen"),
    Patch("sys:meta_path", alter="worker.file_uses:note_missing_modules"),
    *(Patch(f"os:{name}", "worker.file_uses:probe") for name in ("stat", "lstat", "access")),
    Patch("sys:modules", alter="intercept.files.private:follow_early_names"),
]
_CONNECTION = "http.client:HTTPConnection"


def _sign_ins(*targets: str) -> list[Patch]:
    kinds = ("sign_in_async" if "async" in each.lower() else "sign_in" for each in targets)
    return [Patch(a, f"intercept.provider_sdks:{b}", if_present=True) for a, b in zip(targets, kinds, strict=True)]


_KINDS, _ANTHROPICS_CLOUDS = ("", "Async"), ("Bedrock", "BedrockMantle", "Vertex")
# Each group is installed when the module of its name is imported.
ON_IMPORT = {
    "dotenv": [Patch("dotenv.main:DotEnv.dict", "intercept.environment:name_the_file")],
    "anyio.streams.memory": [
        Patch(f"{_STREAMS}SendStream.send", "intercept.queues:await_put"),
        Patch(f"{_STREAMS}SendStream.send_nowait", "intercept.queues:put"),
        Patch(f"{_STREAMS}ReceiveStream.receive", "intercept.queues:await_get"),
        Patch(f"{_STREAMS}ReceiveStream.receive_nowait", "intercept.queues:get"),
    ],
    "anyio._backends._asyncio": [
        Patch("anyio._backends._asyncio:Event.set", "intercept.signals:set_event"),
        Patch("anyio._backends._asyncio:Event.wait", "intercept.signals:await_event"),
        Patch("anyio._backends._asyncio:_AsyncioTaskStatus.started", "intercept.futures:task_started"),
        Patch("anyio._backends._asyncio:TaskGroup._spawn", "intercept.tasks:start_in_group"),
        Patch("anyio._backends._asyncio:TaskGroup.__aexit__", "intercept.tasks:leave_group"),
    ],
    **_PAST_PYTHON,
    "http.client": [
        Patch(f"{_CONNECTION}.connect", "intercept.http.standard_client:connect"),
        Patch("http.client:HTTPSConnection.connect", "intercept.http.standard_client:connect"),
        Patch(f"{_CONNECTION}.putrequest", "intercept.http.standard_client:put_request"),
        Patch(f"{_CONNECTION}.send", "intercept.http.standard_client:send"),
        Patch(f"{_CONNECTION}.getresponse", "intercept.http.standard_client:get_response"),
    ],
    **{
        library: [Patch(f"{owner}.connect", "intercept.http.standard_client:connect_later") for owner in owners]
        for library, owners in {
            "urllib3": ("urllib3.connection:HTTPConnection", "urllib3.connection:HTTPSConnection"),
            "httplib2": ("httplib2:HTTPConnectionWithTimeout", "httplib2:HTTPSConnectionWithTimeout"),
        }.items()
    },
    **{
        library: [
            Patch(f"{library}:HTTPTransport.handle_request", "intercept.http.httpx_client:handle"),
            Patch(f"{library}:AsyncHTTPTransport.handle_async_request", "intercept.http.httpx_client:handle_async"),
        ]
        for library in ("httpx", "httpx2")
    },
    "aiohttp": [
        Patch("aiohttp:BaseConnector.connect", "intercept.http.aiohttp_client:connect"),
        Patch("aiohttp.client_proto:ResponseHandler.force_close"),
        Patch("aiohttp.connector:Connection"),
    ],
    "openai": [
        *(Patch(f"openai:{kind}OpenAI.__init__", "intercept.provider_sdks:build_openai") for kind in _KINDS),
        *_sign_ins(*(f"openai:{kind}AzureOpenAI._get_azure_ad_token" for kind in _KINDS)),
    ],
    "anthropic": _sign_ins(
        *(f"anthropic:{kind}Anthropic{at}._prepare_request" for kind in _KINDS for at in _ANTHROPICS_CLOUDS),
        *(f"anthropic:{kind}AnthropicFoundry._get_azure_ad_token" for kind in _KINDS),
    ),
    "google.genai": _sign_ins(*(f"google.genai._api_client:BaseApiClient.{a}_access_token" for a in ("", "_async"))),
    "botocore": [
        *_sign_ins("botocore.signers:RequestSigner.sign"),
        Patch("botocore.endpoint:Endpoint._needs_retry", "intercept.provider_sdks:needs_retry", saves_time=True),
    ],
    "uuid_utils": [
        Patch(f"uuid_utils{target}", "intercept.randomness:draw", if_present=True)
        for target in (":uuid1", ":uuid4", ":uuid6", ":uuid7", ".compat:_from_int")
    ],
    "tenacity": [Patch("tenacity:DoSleep.__new__", "intercept.provider_sdks:pause_between_tries", saves_time=True)],
}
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
    Patch("langchain_core.tools:BaseTool.__init__", "adapters.langchain.tools:build"),
    Patch("langchain_core.tools:BaseTool._parse_input", "adapters.langchain.tools:parse_input"),
    Patch(
        "langchain_core.tools.base:_get_runnable_config_param",
        "adapters.langchain.tools:config_parameter",
        saves_time=True,
    ),
    Patch("langchain_core.tools:BaseTool.run", "adapters.langchain.tools:run"),
    Patch("langchain_core.tools:BaseTool.arun", "adapters.langchain.tools:arun"),
    *(Patch(f"langgraph.types:PregelExecutableTask.{name}") for name in ("name", "path", "config", "writes")),
    Patch("langgraph.pregel._runner:run_with_retry", "adapters.langchain.nodes:run"),
    Patch("langgraph.pregel._runner:arun_with_retry", "adapters.langchain.nodes:arun"),
    # Tasks of the functional API all belong to one step. They are parallel until their caller waits.
    Patch("langgraph.pregel._runner:_call", "intercept.tasks:start_branch"),
    Patch("langgraph.pregel._runner:_acall", "intercept.tasks:start_branch"),
    # With no checkpointer, only the run itself knows where it stopped.
    Patch("langgraph.pregel._loop:PregelLoop._suppress_interrupt", "adapters.langchain.pauses:leave_run"),
    # The ids of checkpoints, and those of tasks and pauses, which are made from them.
    Patch("langgraph.checkpoint.base.id:UUID.__init__", "intercept.randomness:build", if_present=True),
    Patch("langgraph.pregel._algo:_xxhash_str", "intercept.randomness:draw", if_present=True),
    Patch("langgraph.types:xxh3_128_hexdigest", "intercept.randomness:draw", if_present=True),
    Patch("langgraph._internal._constants:CONFIG_KEY_RUNTIME"),
    Patch("langgraph._internal._constants:CONFIG_KEY_CHECKPOINTER"),
    Patch("langgraph_sdk.runtime:_ExecutionRuntime", if_imported=True),
    Patch("langsmith.utils:get_env_var.cache_clear"),
    # Importing the adapter tries every public name that it uses.
    Patch("specrunner.adapters.langchain.adapter:LangChain"),
]
GROUPS = {
    "threads": ("Python", _THREADS),
    "process": ("Python", _PROCESS),
    "clock": ("Python", _CLOCK),
    "randomness": ("Python", _RANDOMNESS),
    "files": ("Python", _FILES),
    **{f"{client} guard": (client, patches) for client, patches in NATIVE_CLIENTS.items()},
    "offline": ("Python", _OFFLINE),
    "watch": ("Python", _WATCH),
    **{library: (library, patches) for library, patches in ON_IMPORT.items()},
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
    if inspect.isbuiltin(original) or inspect.ismethod(original) or isinstance(original, functools.partial):
        # Unlike a function, none of these becomes a method when a class keeps it.
        return functools.update_wrapper(functools.partial(replacement, original), original)

    def call(*args: Any, **kwargs: Any) -> Any:
        return replacement(original, *args, **kwargs)

    async def call_async(*args: Any, **kwargs: Any) -> Any:
        return await replacement(original, *args, **kwargs)

    return functools.wraps(original)(call_async if inspect.iscoroutinefunction(replacement) else call)


@functools.cache
def patched_subclass(kind: type, **replacements: Any) -> type:
    """For a class that is written in C, or of which only a few objects are to pay for the patches."""
    methods = {name: around(getattr(kind, name), each) for name, each in replacements.items()}
    return type(kind.__name__, (kind,), {"__module__": kind.__module__, **methods})


def _apply(patch: Patch) -> None:
    module, _, path = patch.target.partition(":")
    if patch.if_imported and module not in sys.modules:
        return
    owner_path, _, name = path.rpartition(".")
    try:
        target = getattr(owner := pkgutil.resolve_name(f"{module}:{owner_path}"), name)
    except AttributeError:
        if patch.if_present:
            return
        raise
    if patch.replace:
        setattr(owner, name, around(target, pkgutil.resolve_name(f"specrunner.{patch.replace}")))
    elif patch.alter:
        pkgutil.resolve_name(f"specrunner.{patch.alter}")(target)
