"""Names each test of a starter by what it is the first to reach."""

from specrunner.authoring.discover.trial_runs import TrialRun
from specrunner.phrasing import flow_yaml, listed, shorten


def titled(trials: list[TrialRun]) -> dict[str, TrialRun]:
    named: dict[str, TrialRun] = {}
    for index, trial in enumerate(trials):
        title = _title(trial, trials[:index], trials)
        named[f"{title}, way {index + 1}" if title in named else title] = trial
    return named


def _title(trial: TrialRun, earlier: list[TrialRun], trials: list[TrialRun]) -> str:
    conditions, known = trial.conditions, {part for each in earlier for part in each.reached}
    asked = [name for name in conditions.probe.tools if ("asked", name) in trial.reached]
    has_run = bool(asked) and ("ran", asked[-1]) in trial.reached
    if conditions.resumes and has_run:
        return f"Waits for approval, then runs {asked[-1]}"
    if conditions.resumes:
        return f"Is answered {shorten(flow_yaml(conditions.resumes[-1]), 50)}{f' about {asked[-1]}' if asked else ''}"
    if tools := [name for name in asked if ("asked", name) not in known]:
        return f"{'Pauses before' if trial.seen.pauses and not has_run else 'Uses'} {listed(tools)}"
    if earlier and all(conditions.input != each.conditions.input for each in earlier):
        return f"Is given {shorten(flow_yaml(conditions.input), 50)}"
    if not earlier:
        # It is told from the other routes by where they part.
        others = [each for each in trials[1:] if not (each.conditions.probe.tools or each.conditions.resumes)]
        if all(each.route == trial.route for each in others):
            return "Pauses for a person" if trial.seen.pauses else "Runs from start to end"
        known = {part for each in others for part in each.reached}
    if node := next((node for node in trial.route if node not in known), None):
        return f"Goes through {node}"
    if edge := next((edge for edge in trial.seen.edges if edge not in known), None):
        return f"Ends after {edge[0]}" if edge[1].endswith("__end__") else f"Goes from {edge[0]} to {edge[1]}"
    return "Runs from start to end"
