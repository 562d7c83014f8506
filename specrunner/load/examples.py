"""The rows that `specrunner pull` writes, each of which knows its example in LangSmith."""

import json
from typing import Any, NamedTuple

from specrunner.tree import plain

SOURCE = "langsmith"
"""The field of a row that says where it came from."""


class Example(NamedTuple):
    """The example that a test stands for."""

    id: str
    dataset: str
    dataset_id: str
    version: str
    inputs: str
    """As JSON."""
    test: str
    """The name of the test in its file, with the values of its matrix."""


def is_pulled(row: Any) -> bool:
    source = row.get(SOURCE) if isinstance(row, dict) else None
    return isinstance(source, dict) and "dataset_id" in source and "id" in row


def example_of(row: dict[str, Any], name: Any, label: str) -> Example | None:
    """`label` is the row's id, and then the values of the matrix."""
    if not is_pulled(row):
        return None
    source, matrix = row[SOURCE], label.partition(", ")[2]
    return Example(
        str(row["id"]),
        str(source.get("dataset", "")),
        str(source["dataset_id"]),
        str(source.get("version", "")),
        json.dumps(plain(row.get("inputs")), default=str),
        f"{name} [{matrix}]" if matrix else str(name),
    )
