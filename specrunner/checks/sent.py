from typing import Annotated, Any, Literal

from pydantic import Field, PlainValidator, WithJsonSchema

from specrunner.checks.check import Findings, check, unknown_names
from specrunner.matchers.call import is_in_node
from specrunner.matchers.count import Count
from specrunner.matchers.data import Data, data_miss
from specrunner.matchers.model import NonEmpty, OneOrMany, Words, about, counting_number, refuse
from specrunner.matchers.text import Text
from specrunner.phrasing import counted, listed
from specrunner.result import Finding
from specrunner.signals import Signal
from specrunner.transcript import ModelCall, Transcript
from specrunner.tree import KEY

_WORDS = ("first", "last", "any", "every")


def _which_call(value: Any) -> Any:
    if value in _WORDS:
        return str(value)
    return counting_number(value) or refuse("call takes a number from 1, or first, last, any or every")


Which = Annotated[
    int | Literal["first", "last", "any", "every"],
    PlainValidator(_which_call),
    WithJsonSchema({"anyOf": [{"type": "integer", "minimum": 1}, {"enum": list(_WORDS)}]}),
]


class OfferedTools(NonEmpty):
    """All the tools offered, as a list, or some that are and are not among them."""

    list_means = "exactly"
    exactly: list[Words] | None = about("These tools and no others. The same as a bare list.")
    include: OneOrMany[Words] | None = about("Tools that are offered.")
    exclude: OneOrMany[Words] | None = about("Tools that are not offered.")

    def findings(self, offered: tuple[str, ...], subject: str) -> Findings:
        for key, names in (("exactly", self.exactly), ("include", self.include)):
            for index, name in enumerate(names or ()):
                if name not in offered:
                    yield Finding(f"{subject} did not offer {name}", (key, index), listed(names or ()), listed(offered))
        if self.exactly is not None and (extra := [name for name in offered if name not in self.exactly]):
            yield Finding(f"{subject} also offered {listed(extra)}", (), listed(self.exactly), listed(offered))
        for index, name in enumerate(self.exclude or ()):
            if name in offered:
                yield Finding(f"{subject} offered {name}", ("exclude", index), f"no {name}", listed(offered))


class Settings(NonEmpty):
    """Settings of a request, under the same names for every provider. One that was not sent is null."""

    temperature: Data = about("The temperature.")
    top_p: Data = about("The top_p of sampling.")
    max_tokens: Data = about("The limit on the length of the reply.")
    stop: Data = about("The stop sequences, as a list.")
    tool_choice: Data = about("auto, none, required, or the name of the tool that must be called.")
    parallel_tool_calls: Data = about("Whether a reply may call several tools.")

    def findings(self, sent: dict[str, Any], subject: str) -> Findings:
        for name in filter(self.model_fields_set.__contains__, type(self).model_fields):
            if miss := data_miss(getattr(self, name), sent.get(name)):
                yield miss.finding(f"the {name} of {subject}", "settings", name)


class Sent(NonEmpty):
    """What one or more model calls were sent."""

    modifiers = ("call", "node")
    call: Which = about("Which calls: a number from 1, first, last, any or every.", "every")
    node: Words | None = about("Look only at calls made in this node. call counts among those.")
    system: Text | None = about("The system prompt.")
    prompt: Text | None = about("All the text sent: system prompt, messages, tool calls and tool results.")
    tools: OfferedTools | None = about("The tools offered.")
    model: Text | None = about("The model's name.")
    message_count: Count | None = about("How many messages were sent, system messages included.")
    settings: Settings | None = about("The request's settings, such as its temperature.")
    descriptions: Annotated[dict[str, Text], Field(min_length=1)] | None = about(
        "What the model was told of each tool, by the tool's name."
    )

    def findings(self, calls: tuple[ModelCall, ...]) -> Findings:
        chosen = [call for call in calls if not call.is_shared or (self.node and is_in_node(call, self.node))]
        numbered = [(n, call) for n, call in enumerate(chosen, 1) if self.node is None or is_in_node(call, self.node)]
        where = f" in the node {self.node}" if self.node else ""
        if not numbered:
            nodes = listed(dict.fromkeys(node for call in calls for node in call.nodes))
            yield Finding(
                f"no model was called{where}", ("node",), hint=f"Nodes that called one: {nodes}." if where else ""
            )
        elif isinstance(self.call, int) and self.call > len(numbered):
            yield Finding(f"there is no call {self.call}{where}, only {counted(len(numbered), 'call')}", ("call",))
        elif self.call == "any":
            if all(any(self._differences(*each)) for each in numbered):
                yield from (each.under(lead="no call fits; ") for each in self._differences(*numbered[-1]))
        else:
            position = {"first": 1, "last": len(numbered)}.get(str(self.call), self.call)
            meant = [numbered[position - 1]] if isinstance(position, int) else numbered
            yield from next(filter(None, (list(self._differences(*each)) for each in meant)), ())

    def _differences(self, number: int, call: ModelCall) -> Findings:
        subject = f"model call {number}"
        for key, label in (("system", "system prompt"), ("prompt", "prompt"), ("model", "model")):
            if text := getattr(self, key):
                yield from text.findings(getattr(call, key), f"the {label} of {subject}", key)
        if self.tools:
            yield from (finding.under("tools") for finding in self.tools.findings(call.tools, subject))
        if self.settings:
            yield from self.settings.findings(call.settings, subject)
        for name, text in (self.descriptions or {}).items():
            if name in call.descriptions:
                label = f"the description of {name} in {subject}"
                yield from text.findings(call.descriptions[name], label, "descriptions", name)
            else:
                yield Finding(f"{subject} did not offer {name}", ("descriptions", name, KEY), name, listed(call.tools))
        if self.message_count and (miss := self.message_count.miss(len(call.messages))):
            yield miss.finding(f"the number of messages in {subject}", "message_count")


@check(
    example="{call: first, system: {contains: Never guess}, tools: [get_weather, get_population]}",
    needs=Signal.MODEL_CALLS,
)
def sent(expected: OneOrMany[Sent], seen: Transcript) -> Findings:
    """What the model was sent. Fails if it was never called."""
    for index, each in enumerate(expected):
        # A tool that must be offered and is not fails below. Only one that must not be could pass by a slip.
        excluded = (each.tools and each.tools.exclude) or ()
        yield from unknown_names(
            [(name, (index, "tools", "exclude", i)) for i, name in enumerate(excluded)], seen.known_tools
        )
        yield from (finding.under(index) for finding in each.findings(seen.model_calls))
