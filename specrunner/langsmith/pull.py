"""Writes the examples of a dataset as rows."""

import json
import os
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any

from specrunner.langsmith.service import Failure, Service, Settings
from specrunner.load.datasets import MAX_MEGABYTES
from specrunner.load.examples import SOURCE, is_pulled
from specrunner.load.variants import MAX_TESTS
from specrunner.phrasing import counted, suggestion
from specrunner.source import Problem, read_text, write_whole
from specrunner.usage import BadUsage

_AN_ID = re.compile(r"(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")
_MOST_NAMES = 100


def pull(name: str, path: str, splits: tuple[str, ...], as_of: str) -> str:
    """It gives what to tell the user."""
    _refuse_other_files(path)
    try:
        service = Service(Settings().account)
        dataset = _dataset(service, name)
        version = _version(service, dataset, as_of)
        rows = _rows(service, dataset, version, splits)
    except Failure as failure:
        raise BadUsage(f"The dataset {name} could not be pulled, and {path} is unchanged.\n{failure}") from None
    # Somebody may have saved another file there meanwhile.
    _refuse_other_files(path)
    try:
        write_whole(path, "".join(rows))
    except OSError as error:
        raise BadUsage(f"{path} cannot be written: {error.strerror}.") from None
    return f"Wrote {counted(len(rows), 'row')} to {path}, from {dataset.name} as of {version}."


def _refuse_other_files(path: str) -> None:
    if not path.lower().endswith((".jsonl", ".ndjson")):
        raise BadUsage(f"{path} is no place for the rows: name a file such as rows.jsonl.")
    if not os.path.exists(path):
        return
    with suppress(Problem, ValueError, RecursionError):
        lines = os.path.isfile(path) and read_text(path, MAX_MEGABYTES).split("\n")
        if lines and all(is_pulled(json.loads(line)) for line in lines if line.strip()):
            return
    raise BadUsage(
        f"{path} holds something that pull did not write, so it is not replaced. Name another file, or delete this one."
    )


def _dataset(service: Service, name: str) -> Any:
    try:
        with service.asking():
            if _AN_ID.fullmatch(name):
                return service.client.read_dataset(dataset_id=name)
            # LangSmith takes an empty name for any name.
            return service.client.read_dataset(dataset_name=name or " ")
    except Failure as failure:
        if failure.status != 404:
            raise
    with service.asking():
        names = [each.name for each in service.client.list_datasets(limit=_MOST_NAMES)]
    hint = suggestion(name, names, "The datasets") if names else "This workspace has none."
    raise Failure(f"{service.account.host} has no such dataset. {hint}")


def _version(service: Service, dataset: Any, as_of: str) -> str:
    """All pages are asked for at this moment, so that an edit between two of them changes nothing."""
    asked: dict[str, Any] = {"as_of": moment.isoformat()} if (moment := _moment(as_of)) else {"tag": as_of}
    try:
        with service.asking():
            version = service.client.read_dataset_version(dataset_id=dataset.id, **asked).as_of
    except Failure as failure:
        if failure.status != 404:
            raise
        if as_of == "latest":
            raise Failure("It has no examples.") from None
        raise Failure(f"It has no version {as_of}. --as-of takes a tag, or a time such as 2026-03-13T09:00.") from None
    return version.replace(tzinfo=version.tzinfo or UTC).isoformat()


def _moment(text: str) -> datetime | None:
    """A day counts whole. Without a zone it is UTC, so that every machine gets the same rows."""
    if re.match(r"\d{4}-\d\d-\d\d", text):
        with suppress(ValueError):
            return datetime.combine(date.fromisoformat(text), time.max, UTC)
        with suppress(ValueError):
            return (moment := datetime.fromisoformat(text)).replace(tzinfo=moment.tzinfo or UTC)
    return None


def _rows(service: Service, dataset: Any, version: str, splits: tuple[str, ...]) -> list[str]:
    """Oldest first, so that a new example is a new last line."""
    source = {"dataset": dataset.name, "dataset_id": str(dataset.id), "version": version}
    rows: dict[tuple[str, str], str] = {}
    size = 0
    with service.asking():
        known = service.client.list_dataset_splits(dataset_id=dataset.id, as_of=version) if splits else []
        if missing := [split for split in splits if split not in known]:
            raise Failure(f"It has no split {missing[0]}. {suggestion(missing[0], known, 'Its splits')}")
        for example in service.client.list_examples(dataset.id, as_of=version, splits=splits or None):
            if (key := (example.created_at.isoformat(), str(example.id))) in rows:
                raise Failure("An example came on two pages, so another may have come on none. Try again.")
            parts = {part: getattr(example, part) or {} for part in ("inputs", "outputs", "metadata")}
            rows[key] = json.dumps({"id": str(example.id), **parts, SOURCE: source}, ensure_ascii=False) + "\n"
            size += len(rows[key].encode(errors="backslashreplace"))
            if size > MAX_MEGABYTES * 1_000_000 or len(rows) > MAX_TESTS:
                limits = f"{MAX_MEGABYTES} MB and {MAX_TESTS:,} rows"
                raise Failure(f"It is past the limits for cases, which are {limits}. Take a part with --split.")
    if not rows:
        raise Failure("It has no examples.")
    return [rows[key] for key in sorted(rows)]
