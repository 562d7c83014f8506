"""The patches on libraries that an agent of any framework may use."""

from specrunner.patches.patch import Patch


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
    "chromadb": [Patch("chromadb:Collection.query", "adapters.chroma:query")],
    "faiss": [
        *_on_files("faiss", "writes", "write_index"),
        Patch("faiss:read_index", "adapters.faiss:read_index"),
    ],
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
_STREAMS = "anyio.streams.memory:MemoryObject"
_CONNECTION = "http.client:HTTPConnection"


def _sign_ins(*targets: str) -> list[Patch]:
    kinds = ("sign_in_async" if "async" in each.lower() else "sign_in" for each in targets)
    return [Patch(a, f"intercept.provider_sdks:{b}", if_present=True) for a, b in zip(targets, kinds, strict=True)]


_KINDS, _ANTHROPICS_CLOUDS = ("", "Async"), ("Bedrock", "BedrockMantle", "Vertex")
# Each group is installed when the module of its name is imported.
ON_IMPORT = {
    "langchain_core.vectorstores.base": [
        Patch("langchain_core.vectorstores.base:VectorStore._select_relevance_score_fn"),
        Patch("langchain_core.vectorstores.base:VectorStore._similarity_search_with_relevance_scores"),
        Patch("langchain_core.vectorstores.base:VectorStore", alter="adapters.langchain.retrieval:patch_stores"),
    ],
    "langchain_core.retrievers": [
        *(Patch(f"langchain_core.retrievers:BaseRetriever._{kind}get_relevant_documents") for kind in ("", "a")),
        Patch("langchain_core.retrievers:BaseRetriever", alter="adapters.langchain.retrieval:patch_retrievers"),
    ],
    "dotenv": [Patch("dotenv.main:DotEnv.dict", "intercept.environment:name_the_file")],
    "anyio.streams.memory": [
        Patch(f"{_STREAMS}SendStream.send", "intercept.queues:await_put"),
        Patch(f"{_STREAMS}SendStream.send_nowait", "intercept.queues:put"),
        Patch(f"{_STREAMS}ReceiveStream.receive", "intercept.queues:await_get"),
        Patch(f"{_STREAMS}ReceiveStream.receive_nowait", "intercept.queues:get"),
    ],
    "anyio._backends._asyncio": [
        Patch("anyio._backends._asyncio:_threadpool.idle_workers", saves_time=True),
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
    "google.genai": [
        *_sign_ins(*(f"google.genai._api_client:BaseApiClient.{a}_access_token" for a in ("", "_async"))),
        Patch("ssl:create_default_context", "intercept.provider_sdks:tls_context", saves_time=True),
    ],
    "botocore": [
        Patch("botocore.signers:RequestSigner.sign", "intercept.provider_sdks:sign_for_aws"),
        Patch("botocore.endpoint:Endpoint._needs_retry", "intercept.provider_sdks:needs_retry", saves_time=True),
    ],
    "uuid_utils": [
        Patch(f"uuid_utils{target}", "intercept.randomness:draw", if_present=True)
        for target in (":uuid1", ":uuid4", ":uuid6", ":uuid7", ".compat:_from_int")
    ],
    "logfire": [Patch("logfire:configure", "adapters.telemetry:configure_logfire")],
    "tenacity": [Patch("tenacity:DoSleep.__new__", "intercept.provider_sdks:pause_between_tries", saves_time=True)],
}
