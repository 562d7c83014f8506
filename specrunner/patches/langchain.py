"""The patches on LangChain and LangGraph."""

from specrunner.patches.patch import Patch

_MODELS = "langchain_core.language_models"


def _in_pregel(target: str, replace: str, *oldest: str) -> Patch:
    """LangGraph 0.6 put an underscore before the names of these modules."""
    return Patch(f"langgraph.pregel._{target}", replace, older=(f"langgraph.pregel.{target}", *oldest))


PATCHES = [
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
    Patch("langchain_core.tools:BaseTool._injected_args_keys", if_present=True),
    Patch("langchain_core.tools.base:_is_injected_arg_type"),
    Patch("langchain_core.tools:BaseTool.__init__", "adapters.langchain.tools:build"),
    Patch("langchain_core.tools:BaseTool._parse_input", "adapters.langchain.tools:parse_input"),
    Patch(
        "langchain_core.tools.base:_get_runnable_config_param",
        "adapters.langchain.tools:config_parameter",
        saves_time=True,
    ),
    Patch("langchain_core.tools:BaseTool.run", "adapters.langchain.tools:run"),
    Patch("langchain_core.tools:BaseTool.arun", "adapters.langchain.tools:arun"),
    *(
        Patch(f"langgraph.types:PregelExecutableTask.{name}")
        for name in ("name", "path", "config", "writes", "proc", "writers")
    ),
    _in_pregel("runner:run_with_retry", "adapters.langchain.nodes:run"),
    _in_pregel("runner:arun_with_retry", "adapters.langchain.nodes:arun"),
    # Tasks of the functional API all belong to one step. They are parallel until their caller waits.
    _in_pregel("runner:_call", "intercept.tasks:start_branch", "langgraph.func:call"),
    _in_pregel("runner:_acall", "intercept.tasks:start_branch")._replace(if_present=True),
    # With no checkpointer, only the run itself knows where it stopped.
    _in_pregel("loop:PregelLoop._suppress_interrupt", "adapters.langchain.pauses:leave_run"),
    *(Patch(f"langgraph.pregel:Pregel.{name}", "adapters.langchain.wrapped:stream") for name in ("stream", "astream")),
    Patch("langgraph.graph:StateGraph.__init__", "adapters.langchain.context:build_graph"),
    # The ids of checkpoints, and those of tasks and pauses, which are made from them.
    Patch("langgraph.checkpoint.base.id:UUID.__init__", "intercept.randomness:build", if_present=True),
    _in_pregel("algo:_xxhash_str", "intercept.randomness:draw", "langgraph.pregel.algo:_uuid5_str")._replace(
        if_present=True
    ),
    Patch("langgraph.types:xxh3_128_hexdigest", "intercept.randomness:draw", if_present=True),
    Patch("langgraph._internal._constants:CONFIG_KEY_RUNTIME", older=("langgraph.constants:CONFIG_KEY_STORE",)),
    Patch(
        "langgraph._internal._constants:CONFIG_KEY_CHECKPOINTER", older=("langgraph.constants:CONFIG_KEY_CHECKPOINTER",)
    ),
    Patch("langgraph_sdk.runtime:_ExecutionRuntime", if_imported=True),
    Patch("langsmith.utils:get_env_var.cache_clear"),
    # Where there is no `configure`, the adapter replaces this.
    Patch("langsmith:configure", older=("langsmith.utils:tracing_is_enabled",)),
    Patch("langsmith:Client._headers"),
    Patch("langsmith:Client", alter="adapters.langchain.tracing:show_an_empty_queue"),
    Patch("langsmith:Client.__init__", "adapters.langchain.tracing:build_client"),
    Patch("langsmith:Client.request_with_retries", "adapters.langchain.tracing:request"),
    Patch(
        "langsmith.env._runtime_env:_get_default_revision_id", "adapters.langchain.tracing:no_revision", saves_time=True
    ),
    # Importing the adapter tries every public name that it uses.
    Patch("specrunner.adapters.langchain.adapter:LangChain"),
]
