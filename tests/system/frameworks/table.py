"""Writes the table in docs/frameworks.md from what the adapters declare: `python -m tests.system.frameworks.table`."""

import importlib
import pkgutil
import re

from specrunner import adapters
from specrunner.adapters.features import Feature
from tests.support.project import ROOT

PAGE = ROOT / "docs" / "frameworks.md"
_PACKAGES = [each.name for each in pkgutil.iter_modules(adapters.__path__, "specrunner.adapters.") if each.ispkg]
KINDS = {kind.title: kind for name in _PACKAGES for kind in getattr(importlib.import_module(name), "KINDS", ())}


def table():
    kinds = sorted(KINDS.values(), key=lambda kind: (-len(kind.features), kind.title))
    rows = [["", *(kind.title for kind in kinds)], ["---"] * (len(kinds) + 1)]
    rows += [[each.value, *("yes" if each in kind.features else "no" for kind in kinds)] for each in Feature]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def page():
    return re.sub(r"(?m)(^\|.*\n)+", table(), PAGE.read_text(encoding="utf-8"), count=1)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
