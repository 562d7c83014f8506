"""Checks that need a browser, Node.js or a package index. `.ci/run` installs their tools."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.project import ROOT, Finished

# How pip reaches its index.
_FOR_PIP = ("PIP_", "SSL_CERT_", "REQUESTS_CA_", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


@pytest.fixture
def shell(project):
    """Runs a program in the scratch project."""
    for_pip = {name: value for name, value in os.environ.items() if name.upper().startswith(_FOR_PIP)}

    def run(*command, env=None, check=True):
        done = subprocess.run(
            list(map(str, command)),
            cwd=project.folder,
            env=for_pip | project.env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=1200,
        )
        assert not (check and done.returncode), done.stdout
        return Finished(done.returncode, done.stdout, project.folder)

    return run


def _commit_all(folder):
    who = ["-c", "user.name=specrunner", "-c", "user.email=specrunner@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q", "-b", "main"], ["add", "."], [*who, "commit", "-q", "-m", "Start"]):
        subprocess.run(["git", *command], cwd=folder, check=True)


@pytest.fixture
def commit(project):
    """Makes the scratch project a git repository, with all its files."""
    return lambda: _commit_all(project.folder)


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """The project as it stands, committed to a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    listing = subprocess.check_output(["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, encoding="utf-8")
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    _commit_all(folder)
    return folder


@pytest.fixture(scope="session")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, repository], check=True)
    return next(folder.glob("specrunner-*.whl"))
