"""What `mutate` does."""

import textwrap
from fractions import Fraction
from typing import Any

from specrunner.authoring.mutate.breaks import in_words
from specrunner.authoring.mutate.mutator import Break, Mutator, Unsteady
from specrunner.authoring.mutate.suggestions import Advisor, Suggestion
from specrunner.cli.progress import progress
from specrunner.cli.workers import Workers
from specrunner.exit_codes import FAILED, INVALID, NO_TESTS, PASSED
from specrunner.load.yaml_writer import spec_text
from specrunner.matchers.share import percent
from specrunner.phrasing import counted, listed
from specrunner.report.lines import Line, lines_of, one_line
from specrunner.report.terminal import Terminal
from specrunner.run.outcome import masked


def mutate(workers: Workers, given: dict[str, Any]) -> int:
    suite, terminal = workers.load(given), Terminal(given["verbose"])
    if suite.invalid:
        terminal.failures(suite.invalid)
        terminal.say("\nNothing was broken: the specs must be valid first.")
        return INVALID
    mutator = Mutator(workers.runner, suite.tests)
    if left_out := len(suite.tests) - len(mutator.tests):
        terminal.say(f"Left out, as skipped, a known bug or in need of a real model: {counted(left_out, 'test')}.")
    if failures := mutator.baseline():
        terminal.failures(map(masked, failures))
        terminal.say("\nNothing was broken: the tests must pass first, or a failure would prove nothing.")
        return FAILED
    if mutator.untried:
        names = listed((in_words(each.mutation) for each in mutator.untried), 5)
        terminal.say(f"Not tried, as their tests use a real service, program or file, and could do damage: {names}.")
    if not mutator.breaks:
        terminal.say("There is nothing to break: no scripted test calls a model, runs a tool or takes a branch.")
        return NO_TESTS
    try:
        _try(terminal, mutator)
    except Unsteady as unsteady:
        terminal.write("\n")
        terminal.failures([masked(unsteady.result)])
        terminal.say(
            "\nThere is no score: this test passed at first, and now fails with nothing broken, so its failures prove "
            "nothing.\nAn earlier run may have left something in a file or a database. Mock the tool that writes it."
        )
        return FAILED
    _advise(terminal, mutator, Advisor(workers.runner, mutator))
    return _conclude(terminal, mutator, given["min_score"])


def _try(terminal: Terminal, mutator: Mutator) -> None:
    terminal.say(f"Trying {counted(len(mutator.breaks), 'break')} on {counted(len(mutator.tests), 'test')}.")
    for each in mutator.try_each():
        terminal.write("." if each.noticed_by else "U")
    terminal.write("\n")
    for each in mutator.breaks if terminal.verbose else ():
        if each.noticed_by:
            terminal.say(f"noticed: {each.agent}: {in_words(each.mutation)}, by {each.noticed_by.case.id}")


def _advise(terminal: Terminal, mutator: Mutator, advisor: Advisor) -> None:
    if not (missed := [each for each in mutator.breaks if not each.noticed_by]):
        return
    alike: dict[Suggestion | tuple[str, str], list[Break]] = {}
    with progress(terminal, "Trying what could be added") as on_run:
        for each in missed:
            alike.setdefault(advisor.suggestion_for(each) or (each.agent, _in_place_of_a_check(each)), []).append(each)
            on_run()
    for advice, group in alike.items():
        terminal.write("\n")
        for each in group:
            terminal.write(
                f"{terminal.paint('UNNOTICED', '1;31')} {one_line(f'{each.agent}: {in_words(each.mutation)}')}\n"
            )
            if each.tolerated:
                terminal.show(
                    [Line("hint", f"{counted(each.tolerated, 'test')} failed, but a pass_rate kept the run green.")]
                )
        terminal.show(_to_paste(advice) if isinstance(advice, Suggestion) else [Line("hint", one_line(advice[1]))])
    if len([each for each in missed if each.telling_checks]) > 1:
        terminal.say(
            "\nIn place of such checks, snapshot: true with --update notices all that changes what a test sends."
        )


def _conclude(terminal: Terminal, mutator: Mutator, needed: Fraction | None) -> int:
    noticed, total = len([each for each in mutator.breaks if each.noticed_by]), len(mutator.breaks)
    score = Fraction(noticed, total) if total else Fraction(1)
    standing = f"{noticed:,} of {counted(total, 'break')} noticed ({percent(score, needed or Fraction(1))})"
    if needed:
        standing += f", and {percent(needed)} is needed"
    terminal.say(f"\n{standing}. {counted(mutator.reruns, 'rerun')}.")
    return FAILED if needed and score < needed else PASSED


def _to_paste(suggestion: Suggestion) -> list[Line]:
    case = suggestion.test.case
    if suggestion.new_test:
        is_of_a_tool = suggestion.breaks[0].mutation.kind != "skip_branch"
        lead = (
            f"No test {'gets a result from it' if is_of_a_tool else 'takes it'}. Add this to the tests of {case.file}"
        )
        lead += (
            ", and run with --update:" if any("snapshot" in each for each in suggestion.test.plan.inherited) else ":"
        )
        paste = textwrap.dedent(spec_text({"tests": [suggestion.new_test]}).partition("\n")[2])
    else:
        replaced = [name for name in suggestion.checks if name in suggestion.own_checks]
        lead = f'Add this under expect in "{case.parent}" at {case.file}:{case.line}'
        lead += f", in place of its {listed(replaced)}:" if replaced else ":"
        paste = spec_text(suggestion.checks)
    return [Line("hint", one_line(lead)), *(Line("code", f"  {line}") for line in lines_of(paste.rstrip()))]


def _in_place_of_a_check(each: Break) -> str:
    kind, name = each.mutation.kind, each.mutation.target
    if each.tolerated:
        return "Check it in a test that is under no pass_rate."
    if each.telling_checks:
        case = each.telling_checks[0][0].case
        test = f'"{case.parent}" at {case.file}:{case.line}'
        return f"A snapshot would show it. Add snapshot: true under expect in {test}, and run with --update."
    if kind in ("skip_guard", "skip_node"):
        return "Every test runs the same without it. Write one in which it stops or changes something, and check that."
    if kind == "skip_branch":
        return "No test takes it, or none runs otherwise without it. Write one that needs it, and check its nodes."
    if not each.tests:
        return f"No test gets a result from it. Write one in which the model calls {name}, and check it with executed."
    return "Every test runs the same with it. Write one in which it matters."
