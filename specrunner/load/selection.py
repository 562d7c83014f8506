"""Which of the loaded tests to run."""

import os
from dataclasses import dataclass, field

from specrunner.load.find import spec_files
from specrunner.load.loader import LoadedFile, Loader
from specrunner.load.test import Test
from specrunner.masking import mask_within
from specrunner.matchers.operators import nfc
from specrunner.phrasing import suggestion
from specrunner.result import Result, Shard
from specrunner.usage import BadUsage


@dataclass(frozen=True)
class Selection:
    """What the command line asks for."""

    targets: tuple[str, ...]
    """Each is a folder, a file, or `FILE::name`."""
    keywords: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    excluded_tags: tuple[str, ...] = ()

    def files(self) -> dict[str, set[str] | None]:
        """Each file, with the names asked for in it, or None for all."""
        chosen: dict[str, set[str] | None] = {}
        for target in self.targets:
            path, _, name = target.partition("::")
            if not os.path.exists(path):
                raise BadUsage(f"There is no file or folder {path}.")
            if name and os.path.isdir(path):
                raise BadUsage(f"{path} is a folder, and ::name follows a file. To search by name, use -k.")
            for file in spec_files(path):
                names = chosen.setdefault(file, set())
                chosen[file] = names | {nfc(name)} if name and names is not None else None
        return chosen

    def tests_in(self, file: LoadedFile, names: set[str] | None) -> list[Test]:
        tests = file.tests
        if names and not file.invalid:
            answers_to = [{nfc(each) for each in (t.case.name, t.case.parent, t.case.trial) if each} for t in tests]
            if missing := names.difference(*answers_to):
                hint = suggestion(min(missing), (test.case.name for test in tests), "Its tests")
                raise BadUsage(f"{tests[0].case.file} has no test named {min(missing)}. {hint}")
            tests = [test for test, known in zip(tests, answers_to, strict=True) if known & names]
        return [test for test in tests if self._admits(test)]

    def _admits(self, test: Test) -> bool:
        tags = set(test.case.tags)
        if (self.tags and tags.isdisjoint(self.tags)) or not tags.isdisjoint(self.excluded_tags):
            return False
        return not self.keywords or any(nfc(word).casefold() in nfc(test.case.id).casefold() for word in self.keywords)


@dataclass
class Suite:
    """The selected tests, and a result for each file that is invalid."""

    tests: list[Test] = field(default_factory=list)
    invalid: list[Result] = field(default_factory=list)
    files: list[LoadedFile] = field(default_factory=list)
    """All that were loaded, each with all its tests."""
    junit_file_attribute: bool = True
    shard: Shard | None = None

    @property
    def ids(self) -> list[str]:
        return sorted([*(test.case.id for test in self.tests), *(result.case.id for result in self.invalid)])

    def keep_shard(self, number: int, count: int) -> None:
        """Deal the tests out like cards, in an order that is the same on every machine."""
        mine = set(self.ids[number - 1 :: count])
        self.tests = [test for test in self.tests if test.case.id in mine]
        self.invalid = [result for result in self.invalid if result.case.id in mine]


def load_suite(selection: Selection, runnable: bool = True) -> Suite:
    loader, suite = Loader(runnable), Suite()
    for path, names in selection.files().items():
        file = loader.load(path)
        suite.tests += selection.tests_in(file, names)
        if file.invalid:
            suite.invalid.append(file.invalid)
        suite.files.append(file)
    # Last, as any file may have named a secret.
    suite.invalid = mask_within(suite.invalid)
    suite.junit_file_attribute = loader.junit_file_attribute
    return suite
