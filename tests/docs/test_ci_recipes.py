"""The pipelines that `init` writes follow the project, and the manual shows them. `tests/system` runs them."""

import json
from importlib import metadata

import pytest

from specrunner.authoring.init.pipelines import Installation
from tests.support.project import ROOT

SHOWN = {
    "gitlab.yml": "requirements.txt",
    "Jenkinsfile": "Poetry",
    "github.yml": "uv",
    "gitlab-parallel.yml": "requirements.txt",
}


@pytest.mark.parametrize("template", SHOWN)
def test_the_manual_shows_the_whole_recipe(template):
    recipe = Installation(SHOWN[template], "3.12", "git+https://git.example.com/qa/specrunner.git").fill(template)

    assert f"\n{recipe}```\n" in (ROOT / "docs" / "ci.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("files", "way", "python"),
    [
        ({"uv.lock": "", "requirements.txt": "", ".python-version": "3.13.2\n"}, "uv", "3.13"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.40"'}, "Poetry", "3.40"),
        ({"poetry.lock": "", "pyproject.toml": '[project]\nrequires-python = ">=3.9, <3.12"'}, "Poetry", "3.11"),
        ({"requirements.txt": "", "pyproject.toml": "[broken", ".python-version": "3.9"}, "requirements.txt", "3.11"),
        ({"pyproject.toml": '[project]\nrequires-python = "==3.12.*"'}, "pip", "3.12"),
        ({".python-version": "# pinned\ncpython@3.14"}, "", "3.14"),
    ],
)
def test_the_project_decides_the_installer_and_the_python(tmp_path, files, way, python):
    for name, text in files.items():
        (tmp_path / name).write_text(text)

    assert Installation.of(tmp_path)[:2] == (way, python)


@pytest.mark.parametrize(
    ("url", "is_git", "source"),
    [
        ("https://ann:secret@git.test/qa.git", True, "git+https://git.test/qa.git@abc"),
        ("ssh://git@git.test/qa.git", True, "git+ssh://git@git.test/qa.git@abc"),
        ("https://files.test/specrunner.whl?token=secret", False, None),
        ("PROJECT/vendor/specrunner", False, "./vendor/specrunner"),
        ("PROJECT/it's", False, None),
        ("PROJECT/../elsewhere", False, None),
    ],
)
def test_specrunner_comes_from_where_it_was_installed(tmp_path, monkeypatch, url, is_git, source):
    git = {"vcs_info": {"vcs": "git", "commit_id": "abc"}} if is_git else {}
    (tmp_path / "direct_url.json").write_text(json.dumps({"url": url.replace("PROJECT", tmp_path.as_uri()), **git}))
    monkeypatch.setattr(metadata, "distribution", lambda name: metadata.Distribution.at(tmp_path))

    found = Installation.of(tmp_path)

    assert found.source == source
    assert ("SPECRUNNER_SOURCE" in found.fill("github.yml")) == (source is None)
