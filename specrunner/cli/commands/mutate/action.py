"""What `mutate` does."""

import textwrap
from fractions import Fraction
from typing import Any

from specrunner.authoring.literal import literal
from specrunner.authoring.mutate.breaks import in_words
from specrunner.authoring.mutate.mutator import Break, Mutator, Unsteady
from specrunner.cli.workers import Workers
from specrunner.exit_codes import FAILED, INVALID, NO_TESTS, PASSED
from specrunner.load.yaml_writer import spec_text
from specrunner.matchers.share import percent
from specrunner.phrasing import counted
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
        terminal.say(f"Left out, as skipped or in need of a real model: {counted(left_out, 'test')}.")
    if failures := mutator.baseline():
        terminal.failures(map(masked, failures))
        terminal.say("\nNothing was broken: the tests must pass first, or a failure would prove nothing.")
        return FAILED
    if not mutator.breaks:
        terminal.say("There is nothing to break: no scripted test involves a system prompt, a tool or earlier turns.")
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
    return _conclude(terminal, mutator, given["min_score"])


def _try(terminal: Terminal, mutator: Mutator) -> None:
    terminal.say(f"Trying {counted(len(mutator.breaks), 'break')} on {counted(len(mutator.tests), 'test')}.")
    for each in mutator.try_each():
        terminal.write("." if each.noticed_by else "U")
    terminal.write("\n")
    alike: dict[object, list[Break]] = {}
    for each in mutator.breaks:
        if not each.noticed_by:
            alike.setdefault((each.agent, *_advice(each)), []).append(each)
        elif terminal.verbose:
            terminal.say(f"noticed: {each.agent}: {in_words(each.mutation)}, by {each.noticed_by.case.id}")
    for group in alike.values():
        terminal.write("\n")
        for each in group:
            title = one_line(f"{each.agent}: {in_words(each.mutation)}")
            terminal.write(f"{terminal.paint('UNNOTICED', '1;31')} {title}\n")
        terminal.show(_advice(group[0]))


def _conclude(terminal: Terminal, mutator: Mutator, needed: Fraction | None) -> int:
    noticed, total = len([each for each in mutator.breaks if each.noticed_by]), len(mutator.breaks)
    score = Fraction(noticed, total)
    standing = f"{noticed:,} of {counted(total, 'break')} noticed ({percent(score, needed or Fraction(1))})"
    if needed:
        standing += f", and {percent(needed)} is needed"
    terminal.say(f"\n{standing}. {counted(mutator.reruns, 'rerun')}.")
    return FAILED if needed and score < needed else PASSED


def _advice(each: Break) -> list[Line]:
    if each.new_test:
        base, drafted = each.new_test
        lead = (
            f'No test gets a result from it. Add this to {base.case.file}, with the settings of "{base.case.parent}":'
        )
        paste = textwrap.dedent(spec_text({"tests": [literal(drafted)]}).partition("\n")[2])
    elif not each.tests:
        name = each.mutation.target
        lead = f"No test gets a result from it. Write one in which the model calls {name}, and check:"
        paste = spec_text({"executed": [{"name": name, "result": {"contains": "..."}}]})
    else:
        test, paste = each.tests[0], spec_text(literal(each.check))
        name = f'"{test.case.parent}" at {test.case.file}:{test.case.line}'
        has_one = (test.plan.expect or {}).keys() & each.check.keys()
        lead = f"Join this to the {min(has_one)} check of {name}:" if has_one else f"Add this under expect in {name}:"
        if test.case.name != test.case.parent:
            lead = f"{lead[:-1]}, with the values of each row. For {test.case.name}:"
    lines = [Line("hint", one_line(lead)), *(Line("code", f"  {line}") for line in lines_of(paste.rstrip()))]
    if each.tolerated:
        lines.insert(0, Line("hint", f"{counted(each.tolerated, 'test')} failed, but a pass_rate kept the run green."))
    return lines
