"""Finds where a module or a name is defined, without importing anything."""

import ast
import os
import re
from collections.abc import Sequence

from specrunner.load.references import NODE_SUFFIXES, split_reference

_MOST_STEPS = 20


def module_file(module: str, folders: Sequence[str]) -> str | None:
    bases = (os.path.join(folder, *filter(None, module.split("."))) for folder in folders)
    return next(filter(os.path.isfile, (base + end for base in bases for end in (".py", f"{os.sep}__init__.py"))), None)


def definition_of(reference: str, folders: Sequence[str]) -> tuple[str, str]:
    """The file and the name that a reference comes to, through `from ... import` and `name = other`."""
    where, name = split_reference(reference)
    where = where if os.path.isabs(where) else module_file(where, folders) or where
    for _ in range(_MOST_STEPS):
        if not (source := _source_of(name, where, folders)):
            break
        where, name = source
    return os.path.realpath(where) if os.path.isabs(where) else where, name


def _source_of(name: str, file: str, folders: Sequence[str]) -> tuple[str, str] | None:
    try:
        with open(file, "rb") as opened:
            if file.endswith(NODE_SUFFIXES):
                return _exported_from(name, file, opened.read().decode(errors="replace"))
            statements = ast.parse(opened.read()).body
    except (OSError, SyntaxError, ValueError):
        return None
    for each in reversed(statements):
        if isinstance(each, ast.Assign | ast.AnnAssign):
            if name in map(ast.unparse, each.targets if isinstance(each, ast.Assign) else [each.target]):
                return (file, each.value.id) if isinstance(each.value, ast.Name) else None
        elif isinstance(each, ast.ImportFrom):
            for alias in (alias for alias in each.names if (alias.asname or alias.name) == name):
                beside = os.path.normpath(os.path.join(file, *[".."] * max(each.level, 1)))
                found = module_file(each.module or "", [beside] if each.level else [*folders, beside])
                return (found, alias.name) if found else None
        elif getattr(each, "name", None) == name:
            break
    return None


def _exported_from(name: str, file: str, text: str) -> tuple[str, str] | None:
    """Through `export {name} from`, `import {name} from`, `export default other` and `const name = other`."""
    declared = "export default" if name == "default" else rf"const {re.escape(name)} ="
    if other := re.search(rf"(?m)\b{declared} (\w+);?$", text):
        return file, other[1]
    for names, path in re.findall(r"""\b(?:export|import) \{([^}]*)\} from ["'](\.[^"']*)""", text):
        stem = re.sub(r"\.[cm]?[jt]sx?$", "", os.path.normpath(os.path.join(file, "..", path)))
        files = (base + suffix for base in (stem, os.path.join(stem, "index")) for suffix in NODE_SUFFIXES)
        for words in map(str.split, names.split(",")):
            if words[-1:] == [name] and (found := next(filter(os.path.isfile, files), None)):
                return found, words[0]
    return None
