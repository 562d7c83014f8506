"""What an agent is made of, for someone who will write its specs and cannot read its code."""

from collections.abc import Iterable, Iterator
from typing import Any

from specrunner.matchers.json_schema import follow_ref
from specrunner.phrasing import as_json, listed, shorten
from specrunner.report.lines import BLANK, Line, lines_of, one_line
from specrunner.transcript import ModelCall, Outline, ToolOutline

_TYPES = {"string": "text", "integer": "whole number", "boolean": "true or false", "object": "mapping", "array": "list"}
_DEEPEST = 3


def agent_lines(outline: Outline, calls: list[ModelCall]) -> list[Line]:
    """`calls` are what a trial run sent."""
    named = {each.partition(" (")[0] for each in outline.models}
    models = [*outline.models, *dict.fromkeys(call.model for call in calls if call.model not in named)]
    return [
        *section("Tools", (line for tool in outline.tools for line in _tool(tool))),
        *_prompts(calls),
        *section("Models", models),
        *section("Nodes", _nodes(outline)),
        *section("Input keys", _fields(outline.input, outline.input)),
        *section("Context keys", _fields(outline.context, outline.context)),
    ]


def section(title: str, lines: Iterable[str]) -> list[Line]:
    body = [Line("plain", one_line(line and f"  {line}")) for line in lines]
    return [Line("place", one_line(title)), *(body or [Line("dim", "  none")]), BLANK]


def _tool(tool: ToolOutline) -> Iterator[str]:
    summary = " ".join(tool.description.strip().partition("\n\n")[0].split())
    yield f"{tool.name}  {shorten(summary, 300)}".rstrip()
    yield from (f"  {line}" for line in _fields(tool.parameters, tool.parameters))


def _prompts(calls: list[ModelCall]) -> Iterator[Line]:
    prompts: dict[tuple[str, ...], ModelCall] = {}
    for call in calls:
        prompts.setdefault(call.nodes, call)
    if not prompts:
        yield from section("System prompt", ["not known: the trial run called no model"])
    for nodes, call in prompts.items():
        where = f" in the node {'/'.join(nodes)}" if nodes and len(prompts) > 1 else ""
        offers = [f"(offers {listed(call.tools)})"] if where and call.tools else []
        text = call.system.strip() if call.system else f"none; it sends: {shorten(' '.join(call.prompt.split()), 300)}"
        yield from section(f"System prompt{where}", [*lines_of(text), *offers])


def _nodes(outline: Outline) -> Iterator[str]:
    for node in outline.nodes:
        after = [target.replace("__end__", "(end)") for source, target in outline.edges if source == node]
        name = f"{node} (start)" if ("__start__", node) in outline.edges else node
        yield f"{name} -> {listed(after)}" if after else name


def _fields(schema: Any, whole: dict[str, Any], depth: int = 0) -> Iterator[str]:
    schema = _resolved(schema, whole)
    for name, each in (schema.get("properties") or {}).items():
        field = _resolved(each, whole)
        notes = ["list of messages" if name == "messages" else _kind(field, whole)]
        if "default" in field:
            notes.append(f"default {shorten(as_json(field['default']), 60)}")
        elif name in (schema.get("required") or ()):
            notes.append("required")
        about = shorten(" ".join(str(field.get("description") or "").split()), 200)
        yield f"{name}: {', '.join(notes)}  {about}".rstrip()
        if depth < _DEEPEST and name != "messages":
            inner = (option.get("items", option) for option in _options(field, whole))
            yield from (f"  {line}" for part in inner for line in _fields(part, whole, depth + 1))


def _resolved(schema: Any, whole: dict[str, Any]) -> dict[str, Any]:
    return {**follow_ref(schema, whole), **schema} if isinstance(schema, dict) else {}


def _options(schema: dict[str, Any], whole: dict[str, Any]) -> list[dict[str, Any]]:
    return [_resolved(each, whole) for each in schema.get("anyOf") or schema.get("oneOf") or [schema]]


def _kind(schema: dict[str, Any], whole: dict[str, Any], depth: int = 0) -> str:
    kinds = []
    for option in _options(schema, whole):
        types = option.get("type") or "any value"
        if values := option.get("enum") or ([option["const"]] if "const" in option else None):
            kinds.append(f"one of {' | '.join(map(as_json, values))}")
        elif types == "array" and option.get("items") and depth < _DEEPEST:
            kinds.append(f"list of {_kind(_resolved(option['items'], whole), whole, depth + 1)}")
        else:
            names = [types] if isinstance(types, str) else types
            kinds += [option.get("format") or _TYPES.get(name, name) for name in names]
    return " or ".join(dict.fromkeys(kinds))
