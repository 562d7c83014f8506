"""`never` with arguments: it sees a call however that is spelt, and is an error if no call could match it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from specrunner.checks.impossible import obstacle
from specrunner.checks.received import as_received, by_name, converted, schema_of
from specrunner.matchers.operators import plain_typography
from specrunner.matchers.path import Path
from specrunner.matchers.shortlist import Shortlist
from specrunner.phrasing import shorten
from specrunner.result import Finding
from specrunner.transcript import Transcript


def path_findings(path: Path, actual: Sequence[Any], seen: Transcript, inner: Sequence[Any] = ()) -> Iterator[Finding]:
    """`inner` count only towards what the path forbids."""
    found = list(path.findings(actual))
    if inner:
        most = {name: count.model_copy(update={"min": None}) for name, count in (path.counts or {}).items()}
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
        stuck = obstacle(by_name(args, schema), schema)
        wide = ban.model_copy(update={"args": converted(args, schema)}) if args is not None and not stuck else ban
        hits = ((hit, form[hit]) for form, each in zip(forms, shortlists, strict=True) for hit in each.fitting(wide))
        if first := next(hits, None):
            cause = f"{shorten(str(actual[first[0]]))} was {path.verb}, and never should be"
            hint = f"The tool receives that as {shorten(str(first[1]), 300)}."
            yield Finding(cause, ("never", index), f"never {ban}", shorten(str(actual[first[0]]), 300), hint)
        elif stuck:
            cause = f"no call of {ban.name} could match this, as {stuck.why}"
            yield Finding(cause, ("never", index, "args", *stuck.at), hint=stuck.hint, kind="error")


def _with_plain_result(call: Any) -> Any:
    return replace(call, result=plain_typography(call.result)) if getattr(call, "result", None) else call
