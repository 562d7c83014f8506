"""The kinds of event that an adapter may or may not see. What is not seen never counts as not having happened."""

from enum import Enum

from specrunner.failures import NotObserved

_NAME_THE_GRAPH = "Name the graph itself as the agent, and not a function or a chain around it."
_ONE_GRAPH = f"No graph ran in it, or there was more than one to choose from. {_NAME_THE_GRAPH}"
_NO_STREAM = (
    "It gave its answer whole. Name an agent that streams, or check answer. "
    "For an app's stream, answer under agent must lead to the text in its events, and may name their format."
)
_NOT_RETURNED = "It does not return them all. Check its tools with executed."
_OWN_CLIENT = "It calls a model or runs its tools in a way that specrunner cannot follow. Check its requests with http."


class Signal(Enum):
    """Something that an adapter observes, and that a check needs."""

    MODEL_CALLS = "model calls", ("model_calls",), _OWN_CLIENT
    TOOL_RUNS = "tool runs", ("tool_runs",), _OWN_CLIENT
    TOOL_MESSAGES = "tool messages", ("messages",), f"{_NOT_RETURNED} {_NAME_THE_GRAPH}"
    NODES = "nodes", ("nodes", "edges"), f"No graph ran in it. {_NAME_THE_GRAPH}"
    STATE = "state", ("state",), _ONE_GRAPH
    STORE = "store", ("store",), _ONE_GRAPH
    PAUSES = "pauses", ("pauses",), f"No graph ran in it. {_NAME_THE_GRAPH}"
    REQUESTS = "HTTP requests", ("requests",), "It runs somewhere else."
    RESPONSE = "HTTP responses", ("app_responses",), "Only an agent with app or url has them."
    RETRIEVALS = (
        "searches",
        ("retrievals",),
        "Only those of LangChain's vector stores and retrievers, and of chromadb, are seen, and only in Python.",
    )
    STREAM = "streamed text", ("streamed",), _NO_STREAM

    # Enum's own is written in Python, and every check looks its signal up in a set.
    __hash__ = object.__hash__

    def __init__(self, words: str, fields: tuple[str, ...], advice: str) -> None:
        self.words, self.advice = words, advice
        self.fields = fields
        """The fields of a transcript that hold it."""

    def not_observed(self) -> NotObserved:
        return NotObserved(f"specrunner cannot see the {self.words} of this agent", hint=self.advice, kind="error")
