"""The folders under kinds/. `KINDS=a,b` chooses among them. By default it is those that need nothing installed."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

import yaml

from specrunner.adapters.features import Feature
from tests.support.project import ROOT
from tests.system.frameworks.table import KINDS

HERE = Path(__file__).parent


def read(path):
    return yaml.safe_load(path.read_bytes())


FEATURES = read(HERE / "features.yaml")


class Sample(NamedTuple):
    """The agents of one kind."""

    name: str
    about: dict

    def __str__(self):
        return self.name

    def offers(self, feature):
        return feature in KINDS[self.about["kind"]].features

    def copy_to(self, project):
        folder = HERE / "kinds" / self.name
        shutil.copytree(folder, project.folder, dirs_exist_ok=True)
        for shared in ("travel_tools.py", "travel_tools.ts", "mcp_server.py", "web_app.py"):
            shutil.copy(HERE / shared, project.folder)
        if "npm" in self.about.get("install", ()):
            (project.folder / "node_modules").symlink_to(ROOT / "build" / "frameworks" / "npm" / "node_modules")

    def agent(self, role="travel"):
        return self.about["agents"].get(role) or self.about["agents"]["travel"]

    def spec(self, tests):
        variables = FEATURES["vars"] | self.about.get("vars", {})
        tests = [each if "expect" in each else each | {"expect": {"seconds": {"max": 600}}} for each in tests]
        return yaml.safe_dump({**self.about.get("settings", {}), "vars": variables, "tests": tests}, sort_keys=False)

    def tests(self):
        """Each name starts with the outcome that it must have. A kind's `tests` are about that kind alone."""
        for feature in Feature:
            for test in FEATURES[feature.name] if self.offers(feature) else FEATURES[feature.name][:1]:
                test = test if self.offers(feature) else test | {"name": f"errors: it has no {feature.name}"}
                if not test.get("optional") or test["agent"] in self.about["agents"]:
                    yield {k: v for k, v in test.items() if k != "optional"} | {"agent": self.agent(test.get("agent"))}
        yield from self.about.get("tests", ())


ALL = [Sample(path.parent.name, read(path)) for path in sorted(HERE.glob("kinds/*/kind.yaml"))]
_NAMED = os.environ.get("KINDS")
CHOSEN = [each for each in ALL if (each.name in _NAMED.split(",") if _NAMED else "install" not in each.about)]
