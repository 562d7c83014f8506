"""The files that a test starts with."""

from typing import Self

from pydantic import model_validator

from specrunner.matchers.model import Flag, NonEmpty, Words, about, refuse


class FileSeed(NonEmpty):
    """A file's text, or another way to make it."""

    scalar_means = ("text",)
    text: str | None = about("The file's text. The same as bare text.")
    from_: Words | None = about("A file or a folder to take it from. This path starts from the spec.", alias="from")
    sql: Words | None = about("SQL that makes a SQLite database. Beside from, it changes that one.")
    exists: Flag = about("false: the file or folder is not there.", True)

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        given = sorted(name.rstrip("_") for name in self.model_fields_set)
        if len(given) > 1 and given != ["from", "sql"]:
            refuse(f"{given[0]} is not allowed beside {given[1]}", given[1])
        if given == ["exists"] and self.exists:
            refuse("this does not say what is in the file", "exists", hint='For an empty file, write "".')
        return self
