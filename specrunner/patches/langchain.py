"""The patches on LangChain and LangGraph."""

from specrunner.patches.patch import Patch

_MODELS = "langchain_core.language_models"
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
