"""Wires `mutate` to the runner and the terminal."""

import textwrap
from fractions import Fraction

from specrunner.authoring.breaks import in_words
from specrunner.authoring.mutating import Break, Mutator
from specrunner.authoring.spec_text import spec_text
from specrunner.cli import options
from specrunner.cli.authoring import Authoring
from specrunner.exit_codes import FAILED, INVALID, NO_TESTS, PASSED
from specrunner.matchers.share import percent
from specrunner.phrasing import counted
from specrunner.report.comparison import Line
from specrunner.report.visible import lines_of, one_line
from specrunner.run.outcome import masked


class Mutating(Authoring):
    def work(self) -> int:
        suite = options.load(self.given)
        if suite.invalid:
            self.terminal.failures(map(masked, suite.invalid))
            self.say("\nNothing was broken: the specs must be valid first.")
            return INVALID
        mutator = Mutator(self.runner, suite.tests)
        if left_out := len(suite.tests) - len(mutator.tests):
            self.say(f"Left out, as skipped or in need of a real model: {counted(left_out, 'test')}.")
        if failures := mutator.baseline():
            self.terminal.failures(map(masked, failures))
            self.say("\nNothing was broken: the tests must pass first, or a failure would prove nothing.")
            return FAILED
        if not mutator.breaks:
            self.say("There is nothing to break: no scripted test involves a system prompt, a tool or earlier turns.")
            return NO_TESTS
        self._try(mutator)
        return self._conclude(mutator)

    def _try(self, mutator: Mutator) -> None:
        self.say(f"Trying {counted(len(mutator.breaks), 'break')} on {counted(len(mutator.tests), 'test')}.")
        for each in mutator.try_each():
            self.terminal.write("." if each.noticed_by else "U")
        self.terminal.write("\n")
        for each in mutator.breaks if self.given["verbose"] else ():
            if each.noticed_by:
                self.say(f"noticed: {each.agent}: {in_words(each.mutation)}, by {each.noticed_by.case.id}")
        alike: dict[object, list[Break]] = {}
        for each in mutator.breaks:
            if not each.noticed_by:
                alike.setdefault((each.agent, *_advice(each)), []).append(each)
        for group in alike.values():
            self.terminal.write("\n")
            for each in group:
                title = one_line(f"{each.agent}: {in_words(each.mutation)}")
                self.terminal.write(f"{self.terminal.paint('UNNOTICED', '1;31')} {title}\n")
            self.terminal.show(_advice(group[0]))

    def _conclude(self, mutator: Mutator) -> int:
        noticed, needed = sum(each.noticed_by is not None for each in mutator.breaks), self.given["min_score"]
        score = Fraction(noticed, len(mutator.breaks))
        standing = (
            f"{noticed:,} of {counted(len(mutator.breaks), 'break')} noticed ({percent(score, needed or Fraction(1))})"
        )
        self.say(
            f"\n{standing}{f', and {percent(needed)} is needed' if needed else ''}. {counted(mutator.reruns, 'rerun')}."
        )
        return FAILED if needed and score < needed else PASSED


def _advice(each: Break) -> list[Line]:
    if each.new_test:
        base, drafted = each.new_test
        lead = (
            f'No test gets a result from it. Add this to {base.case.file}, with the settings of "{base.case.parent}":'
        )
        paste = textwrap.dedent(spec_text({"tests": [drafted]}).partition("\n")[2])
    elif not each.tests:
        name = each.mutation.target
        lead = f"No test gets a result from it. Write one in which the model calls {name}, and check:"
        paste = spec_text({"executed": [{"name": name, "result": {"contains": "..."}}]})
    else:
        test, paste = each.tests[0], spec_text(each.check)
        name = f'"{test.case.parent}" at {test.case.file}:{test.case.line}'
        has_one = (test.plan.expect or {}).keys() & each.check.keys()
        lead = f"Join this to the {min(has_one)} check of {name}:" if has_one else f"Add this under expect in {name}:"
        if test.case.name != test.case.parent:
            lead = f"{lead[:-1]}, with the values of each row. For {test.case.name}:"
    gated = [Line("hint", f"{counted(each.tolerated, 'test')} failed, but a pass_rate kept the run green.")]
    return [
        *gated * bool(each.tolerated),
        Line("hint", one_line(lead)),
        *(Line("code", f"  {line}") for line in lines_of(paste.rstrip())),
    ]
