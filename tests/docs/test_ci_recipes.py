"""The manual shows the pipeline files that are shipped. `tests/system/test_pipelines.py` runs them."""

import pytest

from tests.support.project import ROOT

PIPELINES = sorted((ROOT / "specrunner" / "authoring" / "init" / "pipelines").iterdir())


@pytest.mark.parametrize("path", PIPELINES, ids=lambda path: path.name)
def test_the_manual_shows_the_whole_recipe(path):
    assert f"\n{path.read_text(encoding='utf-8')}```\n" in (ROOT / "docs" / "ci.md").read_text(encoding="utf-8")
