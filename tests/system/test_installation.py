"""specrunner, installed away from its checkout and with only the packages that it asks for."""

import json
import shutil
import sys

import pytest

from tests.support.project import ROOT


@pytest.mark.parametrize("source", ["wheel", "repository"])
def test_an_installed_copy_works(project, shell, request, source):
    path = request.getfixturevalue(source)
    # Older pips refuse a named git URL that has no host.
    url = path.as_uri() if source == "wheel" else f"git+file://localhost{path}"
    shell(sys.executable, "-m", "venv", ".venv")
    shell(".venv/bin/pip", "install", "-q", f"specrunner[examples] @ {url}")
    shutil.copytree(ROOT / "specs", project.folder / "examples")
    project.write("misspelt.yaml", "tests: [{name: a, inptu: b}]")
    specrunner = ".venv/bin/specrunner"

    assert "Valid:" in shell(specrunner, "validate", "examples").out
    invalid = shell(specrunner, "validate", "misspelt.yaml", check=False)
    assert (invalid.code, "Did you mean input?" in invalid.out) == (2, True)

    run = shell(specrunner, "examples", "--coverage", "--html", "report.html")
    assert run.statuses["Looks up the weather"] == "passed"
    assert "Looks up the weather" in (project.folder / "report.html").read_text(encoding="utf-8")

    for kind in ("spec", "project", "results"):
        published = json.loads((ROOT / "schemas" / f"{kind}.schema.json").read_bytes())
        assert json.loads(shell(specrunner, "schema", kind).out) == published

    shell(specrunner, "init", "examples/agents/weather.py:agent", "--ci", "jenkins")
    assert "junit" in (project.folder / "Jenkinsfile").read_text(encoding="utf-8")
    assert set(shell(specrunner, "specs").statuses.values()) == {"passed"}
