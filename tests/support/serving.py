"""Points a scratch project at a loopback model server."""

from contextlib import contextmanager

from tests.support.model_server import ModelServer, plain_reply
from tests.support.project import Project

KEYS = {"OPENAI_API_KEY": "sk-openai-real-1234", "ANTHROPIC_API_KEY": "sk-anthropic-real-5678"}


@contextmanager
def served(folder, reply=plain_reply):
    with ModelServer(reply) as server:
        yield Project(folder, server.url), server


def recordings(project):
    """The text of each recording, by its path."""
    return {path: path.read_text() for path in sorted(project.folder.glob("**/_recordings/*/*.yaml"))}


def assert_as_named(run):
    """Each test's name starts with its outcome, and may end with words that its explanation has, after a colon."""
    statuses = {"passes": "passed", "fails": "failed", "errors": "error"}
    assert run.cases, run.out
    for name, case in run.cases.items():
        word, _, rest = name.partition(" [")[0].partition(" ")
        assert case.status == statuses[word], f"{name}\n{case.text}\n{case.output}"
        said = "\n".join(line for line in case.text.splitlines() if name.partition(" [")[0] not in line)
        assert rest.partition(": ")[2] in said, case.text
