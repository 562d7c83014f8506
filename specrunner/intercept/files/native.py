"""Libraries that open files in native code. Each is handed the place of a file, where the agent gave its path."""

import functools
import os
import re
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

from specrunner.intercept.files import layer
from specrunner.intercept.files.copies import private_folder
from specrunner.intercept.files.functions import path_to_change, place_to_read
from specrunner.intercept.files.layer import DATABASE_PARTS, changing, is_within

_PATH_PARAMETERS = ("path", "file", "where", "source", "database", "cafile")
# An address, or a name such as :memory:
_NO_FILE = re.compile(r"$|:|\w\w+:")
_QUOTED = r"'(?:[^']|'')*'"
_ATTACHES = r"attach(?:\s+database)?(?:\s+if\s+not\s+exists)?|vacuum\s+(?:\w+\s+)?into"


def _is_file(given: Any) -> bool:
    return isinstance(given, str | os.PathLike) and not _NO_FILE.match(os.fsdecode(given))


def _for_reading(given: Any) -> Any:
    if not (layer.current.changed and _is_file(given)):
        return given
    path = os.path.realpath(os.path.expanduser(given))
    is_changed_inside = any(is_within(each, path) for each in list(layer.current.changed))
    return _for_writing(given) if is_changed_inside else place_to_read(path) or given


def _for_writing(given: Any) -> Any:
    """A database takes its log along."""
    if not (_is_file(given) and (path := path_to_change(os.path.expanduser(given), follows=True))):
        return given
    with changing() as files, suppress(FileNotFoundError):
        if os.path.isdir(before := files.find(path)):
            return private_folder(files, path)
        logs = {part: files.find(path + part) for part in DATABASE_PARTS}
        if (place := files.writable(path)) != before:
            for part, log in logs.items():
                with suppress(FileNotFoundError, shutil.SameFileError):
                    if os.path.exists(log) and os.path.islink(place + part):
                        os.remove(place + part)
                    shutil.copy2(log, place + part)
        return place
    # Its folder is missing, which the library will say in its own way.
    return place_to_read(given) or given


def _moved(move: Callable[[Any], Any], original: Any, /, *args: Any, **kwargs: Any) -> Any:
    """The path is the first argument, or follows the data that is to be written."""
    at = next((at for at, each in enumerate(args[:2]) if isinstance(each, str | os.PathLike)), None)
    kwargs |= {name: move(kwargs[name]) for name in _PATH_PARAMETERS if name in kwargs}
    return original(*(move(each) if index == at else each for index, each in enumerate(args)), **kwargs)


reads, writes = functools.partial(_moved, _for_reading), functools.partial(_moved, _for_writing)


def _in_sql(sql: Any, verbs: str, move: Callable[[str], str]) -> Any:
    """The files that follow these words. Other quoted text is passed over."""

    def moved(found: re.Match[str]) -> str:
        return found[1] + "'{}'".format(move(found[2][1:-1].replace("''", "'")).replace("'", "''"))

    if not (isinstance(sql, str) and re.search(rf"(?i)\b(?:{verbs})\s*'", sql)):
        return sql
    return re.sub(
        rf"(?i)(\b(?:{verbs})\s*)({_QUOTED})|{_QUOTED}", lambda each: moved(each) if each[1] else each[0], sql
    )


def _sqlite_place(name: str, is_uri: bool = True) -> str:
    if not (is_uri and name.startswith("file:")):
        return name if name in ("", ":memory:") else str(_for_writing(os.path.abspath(name)))
    uri = urlsplit(name)
    # On Windows, the drive follows a slash.
    file = re.sub(r"^/(?=\w:)", "", unquote(uri.path)) if os.name == "nt" else unquote(uri.path)
    path, mode = os.path.abspath(file), parse_qs(uri.query).get("mode")
    if file in ("", ":memory:") or mode == ["memory"]:
        return name
    move = _for_reading if mode == ["ro"] and not _has_log(path) else _for_writing
    return f"file:{quote(move(path))}?{uri.query}"


def _has_log(path: str) -> bool:
    """With a write-ahead log, even a reader makes files beside the database."""
    with suppress(OSError), open(path, "rb") as file:
        return file.read(19)[18:] == b"\2"
    return False


def _attaching(sql: Any, parameters: Any) -> tuple[Any, Any]:
    if parameters and isinstance(parameters, tuple | list) and re.match(rf"(?i)\s*(?:{_ATTACHES})\s*\?", str(sql)):
        return sql, (_sqlite_place(os.fsdecode(parameters[0])), *parameters[1:])
    return _in_sql(sql, _ATTACHES, _sqlite_place), parameters


class Cursor(sqlite3.Cursor):
    """One that moves the files which a statement names."""

    def execute(self, sql: str, parameters: Any = (), /) -> Any:
        return super().execute(*_attaching(sql, parameters))

    def executescript(self, sql: str, /) -> Any:
        return super().executescript(_in_sql(sql, _ATTACHES, _sqlite_place))


class Connection(sqlite3.Connection):
    """One whose statements all go through such a cursor."""

    def cursor(self, factory: Any = Cursor) -> Any:
        return super().cursor(factory)

    def execute(self, sql: str, parameters: Any = (), /) -> Any:
        return self.cursor().execute(sql, parameters)

    def executescript(self, sql: str, /) -> Any:
        return self.cursor().executescript(sql)


def connect_sqlite(original: Any, database: Any, *args: Any, **kwargs: Any) -> Any:
    if layer.current.roots and not layer.own.is_at_work:
        database = _sqlite_place(os.fsdecode(database), kwargs.get("uri", args[6:7] == (True,)))
        kwargs = kwargs if len(args) > 4 else {"factory": Connection, **kwargs}
    with layer.real_paths():
        return original(database, *args, **kwargs)


def connect_duckdb(original: Any, /, *args: Any, **kwargs: Any) -> Any:
    return (reads if kwargs.get("read_only", args[1:2] == (True,)) else writes)(original, *args, **kwargs)


def follow_duckdb_statements(connection: Any) -> None:
    """Its functions do not become methods when they are wrapped in the usual way."""

    def following(original: Any) -> Any:
        return functools.wraps(original)(lambda *args, **kwargs: original(*map(_in_duckdb, args), **kwargs))

    for owner in (connection, __import__("duckdb")):
        for name in ("execute", "sql", "query"):
            setattr(owner, name, following(getattr(owner, name)))


def _in_duckdb(sql: Any) -> Any:
    is_copy = isinstance(sql, str) and re.search(r"(?i)(^|;)\s*copy\b", sql)
    sql = _in_sql(sql, _ATTACHES + r"|(?<!similar\s)to" * bool(is_copy), _for_writing)
    return _in_sql(sql, r"from|join|read_\w+\(", _for_reading)


def start_chroma(original: Any, api: Any) -> None:
    """The setting is put back, as a second client is refused unless its settings equal those of the first."""
    settings = api._system.settings
    given = settings.persist_directory
    if settings.is_persistent:
        os.makedirs(given, exist_ok=True)
        settings.persist_directory = _for_writing(given)
    try:
        original(api)
    finally:
        settings.persist_directory = given
