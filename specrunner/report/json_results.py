"""The JSON results file: writing it, and reading it back."""

import json
from dataclasses import replace
from datetime import datetime
from fractions import Fraction
from functools import cache

from pydantic import TypeAdapter, ValidationError

from specrunner.result import RecordedNote, Result, Run
from specrunner.source import Problem, read_text
from specrunner.usage import BadUsage

MAX_MEGABYTES = 2000
VERSION = 1


@cache
def _adapter() -> TypeAdapter[Run]:
    return TypeAdapter(Run)


def as_json_text(run: Run) -> str:
    try:
        return _adapter().dump_json(run, warnings=False).decode() + "\n"
    except ValueError:
        # Half of an emoji has no UTF-8 form, and is written as ?.
        data = _adapter().dump_python(run, warnings=False)
        return json.dumps(data, ensure_ascii=False).encode(errors="replace").decode() + "\n"


def read_results(path: str) -> Run:
    try:
        data = json.loads(read_text(path, MAX_MEGABYTES))
        if isinstance(data, dict) and type(version := data.get("version")) is int and version > VERSION:
            raise BadUsage(f"{path} has version {version}, from a newer specrunner.")
        run = _adapter().validate_python(data)
        _refuse_unreadable_texts(run, path)
        return replace(run, tests=tuple(map(_with_typed_note, run.tests)))
    except Problem as problem:
        raise BadUsage(f"{path}: {problem.cause}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "its top"
        raise BadUsage(f"{path} is not a results file written by --json: at {where}, {first['msg'].lower()}.") from None
    except (ValueError, RecursionError) as error:
        raise BadUsage(f"{path} is not valid JSON: {error}.") from None


def _refuse_unreadable_texts(run: Run, path: str) -> None:
    """The format has these as plain text, but a merge reckons with them."""
    try:
        datetime.fromisoformat(run.started)
        for threshold in {gate.threshold for result in run.tests for gate in result.case.gates}:
            Fraction(threshold)
    except (ValueError, ZeroDivisionError) as error:
        raise BadUsage(f"{path} is not a results file written by --json: {error}.") from None


def _with_typed_note(result: Result) -> Result:
    """The file format has only the note's text."""
    return replace(result, note=RecordedNote(result.note)) if result.note.startswith(RecordedNote.LEAD) else result
