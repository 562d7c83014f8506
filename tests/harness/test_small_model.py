"""Live, record, replay, user, judge and freeze against a real model. It shows the wiring, and no more.

Skipped unless SPECRUNNER_TEST_MODEL names a GGUF file. docs/real-models.md has the commands.
"""

import os
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager, suppress

import pytest

from tests.support.project import ROOT, Project
from tests.support.serving import recordings

MODEL = os.environ.get("SPECRUNNER_TEST_MODEL")


@contextmanager
def llama_server(address):
    command = ["llama-server", "-m", MODEL, "--host", "127.0.0.1", "--port", address.rpartition(":")[2], "-np", "1"]
    with subprocess.Popen([*command, "--jinja", "-c", "4096", "-t", "1"]) as server:
        try:
            while not is_up(address):
                assert server.poll() is None, "llama-server did not start"
                time.sleep(0.2)
            yield
        finally:
            server.terminate()


def is_up(address):
    with suppress(OSError), urllib.request.urlopen(f"{address}/health"):
        return True
    return False


def said(project, report):
    """What the models said in each test, and the tokens that it took."""
    return [
        (
            [message["content"] for message in test["transcript"]["messages"]],
            test["verdicts"],
            test["metrics"]["tokens"],
            test["outcome"],
        )
        for test in project.json(report)["tests"]
    ]


@pytest.mark.skipif(not MODEL, reason="SPECRUNNER_TEST_MODEL is not set")
def test_a_small_real_model_plays_every_part(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"http://127.0.0.1:{free.getsockname()[1]}"
    project = Project(tmp_path, address)
    shutil.copytree(ROOT / "specs" / "agents", tmp_path / "agents")
    spec = (ROOT / "specs" / "real_models.yaml").read_text()
    project.write("a.yaml", spec.replace("http://127.0.0.1:8080", address))

    with llama_server(address):
        live = project.run("a.yaml", "--live", "-j", 1)
        assert not recordings(project)
        recorded = project.run("a.yaml", "--record", "-j", 1, "--json", "recorded.json")
    replayed = project.run("a.yaml", "--json", "replayed.json")
    print(live.out, recorded.out, replayed.out)

    # Whether so small a model meets a check is its own affair. Each call must work, and replay must repeat it.
    for run in (live, recorded):
        assert set(run.statuses.values()) <= {"passed", "failed"}, run.out
    assert len(recordings(project)) == 3
    results = said(project, "recorded.json")
    assert said(project, "replayed.json") == results
    assert all(any(tokens.get(role) for _, _, tokens, _ in results) for role in ("agent", "user", "judge"))

    frozen = project.run("freeze", "a.yaml::A simulated user talks to a real model", "-o", "frozen.yaml")
    assert frozen.code == 0, frozen.out
