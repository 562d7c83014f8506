"""Puts first the finding that is nearest to the cause of a failure."""

import re
from dataclasses import replace

from specrunner.adapters.parts import names_in
from specrunner.checks import CHECKS
from specrunner.failures import ScriptMisfit
from specrunner.harness.session import Session
from specrunner.result import Finding
from specrunner.transcript import Transcript

_PARSES = re.compile("loads|_json|json_|literal_eval|safe_load|[Pp]arse|raw_decode")


def misplaced_response(session: Session, has_failed: bool) -> list[Finding]:
    """A structured response that went to a call for text. It may stand if all is well, and the agent may parse it."""
    if not (finding := session.script.misplaced):
        return []
    # A chain has no code of its own in which to look.
    names = {name for function in session.parts.own_code for name in names_in(function.__code__)}
    return [finding] if has_failed or (names and not any(map(_PARSES.search, names))) else []


def cause_first(
    faults: list[Finding], of_checks: list[Finding], seen: Transcript, is_stopped: bool
) -> tuple[Finding, ...]:
    """A script that no longer fits is most often the result of something that a check shows."""
    is_misfit = bool(faults) and all(isinstance(each, ScriptMisfit) for each in faults)
    causes, rest = [], []
    for each in of_checks:
        if is_misfit and _came_first(each, seen):
            causes.append(each)
        else:
            rest.append(replace(each, kind="aftermath") if is_stopped else each)
    return (*causes, *faults, *rest)


def _came_first(finding: Finding, seen: Transcript) -> bool:
    """Whether it is about something that had gone wrong before the script did."""
    at = finding.at[next((index for index, key in enumerate(finding.at) if key in CHECKS), 0) :]
    paths = {"nodes": seen.nodes, "trajectory": seen.tool_calls, "executed": seen.tool_runs}
    if at and at[0] in paths and "counts" not in at:
        step = next((key for key in at if isinstance(key, int)), -1)
        return finding.kind == "check" and ("never" in at or step < len(paths[str(at[0])]))
    return at[:1] == ("sent",) and not {"system", "model", "tools", "settings", "descriptions"}.isdisjoint(at)
