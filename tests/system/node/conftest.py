"""`.ci/node` installs the packages of project/package.json, and names their folder in NODE_PACKAGES."""

import os
import shutil
from pathlib import Path

import pytest

SAMPLE = Path(__file__).with_name("project")


@pytest.fixture(scope="session")
def packages():
    assert "NODE_PACKAGES" in os.environ, "Run these tests with .ci/node"
    return Path(os.environ["NODE_PACKAGES"], "node_modules")


@pytest.fixture(scope="session")
def fill(packages):
    """Makes a scratch project a copy of project/, with a home folder of its own."""

    def copy_to(project):
        shutil.copytree(SAMPLE, project.folder, dirs_exist_ok=True)
        (project.folder / "node_modules").symlink_to(packages)
        (project.folder / "home").mkdir()
        project.env["HOME"] = str(project.folder / "home")
        return project

    return copy_to
