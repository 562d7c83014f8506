import os
import sqlite3
from contextlib import closing
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from specrunner.checks.check import Findings, check
from specrunner.matchers.data import Data, data_miss
from specrunner.matchers.model import Flag, Words, about, refuse
from specrunner.matchers.text import Text
from specrunner.phrasing import suggestion
from specrunner.result import Finding
from specrunner.source import encoding_of
from specrunner.transcript import Transcript
from specrunner.tree import KEY

MAX_MEGABYTES = 100


class FilePattern(Text):
    """A file's text, whether it exists, or what a query finds in a SQLite database."""

    exists: Flag = about("Whether the file or folder is there.", True)
    query: Words | None = about("A SELECT for a SQLite database.")
    rows: Data = about("All the rows that the query finds, each a mapping of column to value.")

    @model_validator(mode="after")
    def _asks_one_thing(self) -> Self:
        given = self.model_fields_set
        if not self.exists and len(given) > 1:
            refuse("a file that is not there has nothing to check", "exists")
        if len(given & {"query", "rows"}) == 1:
            refuse("query and rows go together", min(given & {"query", "rows"}), KEY)
        if self.query and given - {"query", "rows", "exists"}:
            refuse("a database has no text to check", "query", KEY)
        return self

    def findings_in(self, name: str) -> Findings:
        path = os.path.expanduser(name)
        if not self.exists and os.path.lexists(path):
            yield Finding(f"{name} is there, and should not be", ("exists",))
        elif self.exists and not os.path.exists(path):
            beside = os.listdir(folder) if os.path.isdir(folder := os.path.dirname(path) or ".") else []
            yield Finding(
                f"there is no file {name}", (KEY,), hint=suggestion(os.path.basename(path), beside, "There are")
            )
        elif self.query:
            if miss := data_miss(self.rows, _rows(path, self.query)):
                yield miss.finding(f"the rows of {name}", "rows")
        elif self.model_fields_set != {"exists"}:
            if os.path.getsize(path) > MAX_MEGABYTES * 1_000_000:
                raise OSError(f"it is larger than the limit of {MAX_MEGABYTES} MB")
            with open(path, encoding=encoding_of(path), errors="replace") as file:
                yield from self.findings(file.read(), name)


def _rows(path: str, query: str) -> list[dict[str, Any]]:
    with closing(sqlite3.connect(path)) as database:
        database.execute("pragma query_only = on")
        database.row_factory = sqlite3.Row
        return [
            {key: each.decode(errors="replace") if isinstance(each, bytes) else each for key, each in dict(row).items()}
            for row in database.execute(query)
        ]


@check(example="{report.md: {contains: Total}, cache.json: {exists: false}}", looks_at_once=True)
def files(expected: Annotated[dict[str, FilePattern], Field(min_length=1)], seen: Transcript) -> Findings:
    """Files as the test leaves them. A path starts from the agent's working folder, or from ~."""
    for name, pattern in expected.items():
        try:
            yield from (finding.under(name) for finding in pattern.findings_in(name))
        except (OSError, sqlite3.Error) as error:
            yield Finding(f"{name} cannot be read: {getattr(error, 'strerror', None) or error}", (name,))
