"""`never` with arguments: it sees a call however that is spelt, and is an error if no call could match it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from specrunner.checks.received import as_received, converted, schema_of
from specrunner.matchers.data import Operators
from specrunner.matchers.operators import plain_typography
from specrunner.matchers.path import Path
from specrunner.matchers.shortlist import Shortlist
from specrunner.phrasing import listed, shorten, suggestion
from specrunner.result import Finding
from specrunner.transcript import Transcript
from specrunner.tree import KEY, KeyPath

_TYPES = {str: {"string"}, int: {"integer", "number"}, float: {"integer", "number"}, bool: {"boolean"}}


def path_findings(path: Path, actual: Sequence[Any], seen: Transcript, inner: Sequence[Any] = ()) -> Iterator[Finding]:
    """`inner` count only towards what the path forbids."""
    found = list(path.findings(actual))
    if inner:
        most = {name: count for name, count in (path.counts or {}).items() if not count.min}
        limits, actual = path.model_copy(update={path.list_means: None, "counts": most}), [*actual, *inner]
        hint = "Runs inside another tool count here too."
        found += [replace(each, hint=hint) for each in limits.findings(actual) if all(each.at != f.at for f in found)]
    yield from found
    broken = {finding.at for finding in found}
    bans = [
        (n, ban) for n, ban in enumerate(path.banned) if len(ban.model_fields_set) > 1 and ("never", n) not in broken
    ]
    forms = [[_with_plain_result(each) for each in form] for form in as_received(actual, seen)] if bans else []
    shortlists = list(map(Shortlist, forms))
    for index, ban in bans:
        args, schema = getattr(ban, "args", None), schema_of(ban.name, seen)
        errors = list(_impossible(args, schema, ban.name, ("never", index, "args")))
        wide = ban.model_copy(update={"args": converted(args, schema)}) if args is not None and not errors else ban
        hits = ((hit, form[hit]) for form, each in zip(forms, shortlists, strict=True) for hit in each.fitting(wide))
        if first := next(hits, None):
            cause = f"{shorten(str(actual[first[0]]))} was {path.verb}, and never should be"
            hint = f"The tool receives that as {shorten(str(first[1]), 300)}."
            yield Finding(cause, ("never", index), f"never {ban}", shorten(str(actual[first[0]]), 300), hint)
        else:
            yield from errors


def _with_plain_result(call: Any) -> Any:
    return replace(call, result=plain_typography(call.result)) if getattr(call, "result", None) else call


def _impossible(args: Any, schema: dict[str, Any], tool: str, at: KeyPath) -> Iterator[Finding]:
    is_partial = isinstance(args, Operators)
    given, at = (args.includes, (*at, "$includes")) if is_partial else (args, at)
    if not isinstance(given, dict) or "properties" not in schema:
        return

    def error(why: str, where: KeyPath, hint: str) -> Finding:
        return Finding(f"no call of {tool} could match this, as {why}", where, hint=hint, kind="error")

    known = schema["properties"]
    for key, value in given.items():
        if key not in known and not schema.get("additionalProperties"):
            yield error(f"it takes no {key}", (*at, key, KEY), suggestion(key, known, "It takes"))
            return
        declared = known.get(key, {}).get("type")
        if isinstance(declared, str) and declared not in _TYPES.get(type(value), {declared}):
            yield error(f"its {key} has the type {declared}", (*at, key), "Text that looks like a number needs quotes.")
    if not is_partial and (missing := [key for key in schema.get("required", ()) if key not in given]):
        hint = "args means all the arguments. To name only some, write args: {$includes: {...}}."
        yield error(f"each also has {listed(missing)}", at, hint)
