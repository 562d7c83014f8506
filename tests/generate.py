"""Writes the files that are made from the models: `python -m tests.generate`."""

import json
import re
from functools import partial

from specrunner.checks import CHECKS
from specrunner.spec import schema
from specrunner.spec.test import Shared
from tests.support.project import ROOT

_INTRODUCTION = """\
# Reference

Every key of the format. [Writing specs](specs.md) explains how they work together. This page and
[the JSON Schemas](../schemas) are generated from the code by `python -m tests.generate`.

In the tables, "text" is read as typed, and any value may be a `{{ variable }}`.
"""
_TITLES = {
    "TestSpec": "Test",
    "JunitSettings": "JUnit settings",
    "Named": "Node name",
    "Operators": "Data operators",
    "CallPath": "Path of calls",
    "RunPath": "Path of runs",
    "NodePath": "Path of nodes",
}
_LINKS = {"Data": "[data](#data-operators)", "Value": "any value"}
_KINDS = {"string": "text", "integer": "whole number", "boolean": "`true` or `false`"}


def _title(name):
    return _TITLES.get(name) or re.sub("(?<=[a-z])(?=[A-Z])", " ", name).capitalize().replace("Http", "HTTP")


def _mapping_of(part):
    return next(each for each in part.get("anyOf", [part]) if "properties" in each)


def _takes(part, mentioned):
    if not isinstance(part, dict):
        return "any value"
    if "$ref" in part:
        name = part["$ref"].rpartition("/")[2]
        mentioned += ["Operators"] if name == "Data" else [] if name == "Value" else [name]
        return _LINKS.get(name) or f"[{_title(name)}](#{_title(name).lower().replace(' ', '-')})"
    if "anyOf" in part:
        options = [each for each in part["anyOf"] if each.get("$ref") != "#/$defs/Placeholder"]
        return " or ".join(dict.fromkeys(_takes(each, mentioned) for each in options))
    if "enum" in part or "const" in part:
        values = part.get("enum") or [part["const"]]
        return ", ".join(f"`{json.dumps(value).strip(chr(34))}`" for value in values)
    kind = part.get("type", "any value")
    if kind == "array":
        return f"list of {_takes(part.get('items'), mentioned)}"
    if kind == "object":
        return f"mapping to {_takes(part.get('additionalProperties'), mentioned)}"
    return "text" if isinstance(kind, list) else _KINDS.get(kind, kind)


def _prose(text):
    text = re.sub(r"(\{\{.*?\}\}|\$\w+|(?<!\S)\*(?!\S))", r"`\1`", " ".join(text.split()))
    return text.replace("|", r"\|")


def _table(part, mentioned, leave_out=()):
    mapping = _mapping_of(part)
    yield "| Key | Takes | Meaning |\n|---|---|---|"
    for key, value in mapping["properties"].items():
        if key not in leave_out:
            default = f" Default: `{json.dumps(value['default']).strip(chr(34))}`." if "default" in value else ""
            required = " **Required.**" * (key in mapping.get("required", ()))
            yield f"| `{key}` | {_takes(value, mentioned)} | {_prose(value['description'])}{required}{default} |"


def _lines():
    spec, project = (json.loads(schema.generate(kind)) for kind in ("spec", "project"))
    parts, settings, mentioned = project["$defs"] | spec["$defs"], Shared.model_fields.keys(), []
    also = "Any of the [settings](#settings), and:"
    yield _INTRODUCTION
    for title, lead, part, leave_out in (
        ("Spec file", also, spec, settings),
        ("Project file", f"`specrunner.yaml`. {also}", project, settings),
        ("Settings", "In `specrunner.yaml`, at the top of a spec, or on a test.", spec, spec["properties"] - settings),
        ("Test", also, parts["TestSpec"], settings),
    ):
        yield from (f"## {title}\n\n{lead}\n", *_table(part, mentioned, leave_out), "")
    yield "## Checks\n\nUnder `expect`. Every check that fails is reported.\n"
    yield "| Check | Takes | Meaning | Example |\n|---|---|---|---|"
    for name, check in CHECKS.items():
        takes = _takes(parts["Checks"]["properties"][name], mentioned)
        yield f"| `{name}` | {takes} | {_prose(check.doc)} | `{name}: {check.example}` |"
    yield "\n## Parts\n\n### Template\n\nThe keys of a [test](#test), except `name`, `use` and `templates`."
    shown = {"TestSpec", "Checks", "Template"}
    for name in mentioned:
        if name not in shown:
            shown.add(name)
            yield f"\n### {_title(name)}\n\n{_prose(parts[name]['description'])}\n"
            yield from _table(parts[name], mentioned)


def reference():
    return "\n".join(_lines()) + "\n"


FILES = {
    **{f"schemas/{kind}.schema.json": partial(schema.generate, kind) for kind in ("spec", "project", "results")},
    "docs/reference.md": reference,
}

if __name__ == "__main__":
    for name, make in FILES.items():
        (ROOT / name).write_text(make(), encoding="utf-8", newline="\n")
