"""`specrunner pull`, against the stand-in that tests/support/langsmith_server.py describes."""

import itertools
import json

import pytest

from specrunner.langsmith import pull as pulling
from specrunner.usage import BadUsage
from tests.support.langsmith_server import JANUARY, KEY, MARCH, Refusal


@pytest.fixture
def pull(server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").touch()
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    server.dataset = server.add_dataset("Questions")
    server.add_example(server.dataset, {"q": "old"}, None)
    server.add_example(server.dataset, {"q": "new"}, {"a": 1}, "hard", MARCH)

    def pull(name="Questions", path="rows.jsonl", splits=(), as_of="latest"):
        pulling.pull(name, path, splits, as_of)
        return [json.loads(line)["inputs"]["q"] for line in (tmp_path / path).read_bytes().splitlines()]

    return pull


def test_every_page_comes_through_rate_limits_and_edits(project, server):
    dataset, count = server.add_dataset("Questions"), itertools.count()
    ids = [server.add_example(dataset, {"q": f"{{{{ 서울 {n}\u2028"}, {"a": n}) for n in range(230)]

    def before(method, path):
        if path == "/examples" and next(count) % 3 < 2:
            server.add_example(dataset, {"q": "added meanwhile"}, {}, at=MARCH)
            raise Refusal(429)

    server.before = before
    project.write(".env", f"LANGSMITH_API_KEY={KEY}\nLANGSMITH_WORKSPACE_ID=team-1\n")
    run = project.run("pull", "Questions", "-o", "data/rows.jsonl", env={"LANGSMITH_ENDPOINT": server.url})
    assert (run.code, run.out) == (0, f"Wrote 230 rows to data/rows.jsonl, from Questions as of {JANUARY}.\n")
    rows = list(map(json.loads, (project.folder / "data/rows.jsonl").read_bytes().splitlines()))
    assert [row["id"] for row in rows] == ids
    assert (rows[7]["inputs"], rows[7]["outputs"]) == ({"q": "{{ 서울 7\u2028"}, {"a": 7})
    assert {headers["x-tenant-id"] for *_, headers in server.requests} == {"team-1"}


def test_splits_and_versions(pull, server):
    assert pull() == pull(server.dataset) == pull(splits=("base", "hard")) == pull(as_of="2026-03-15") == ["old", "new"]
    assert pull(splits=("hard",)) == ["new"]
    assert pull(as_of="first") == pull(as_of="2026-03-15T17:00+09:00") == ["old"]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"name": "Questons"}, "no such dataset. Did you mean Questions"),
        ({"name": ""}, "no such dataset"),
        ({"splits": ("base", "hrad")}, "no split hrad. Did you mean hard"),
        ({"as_of": "prod"}, "no version prod"),
        ({"as_of": "2020-01-01"}, "no version 2020-01-01"),
        ({"path": "spec.yaml"}, "no place for the rows"),
        ({"path": ".env/rows.jsonl"}, "cannot be written"),
    ],
)
def test_a_mistake_writes_nothing(pull, tmp_path, given, said):
    with pytest.raises(BadUsage, match=said):
        pull(**given)
    assert [each.name for each in tmp_path.iterdir()] == [".env"]


@pytest.mark.parametrize("added", [b'{"id": 1, "inputs": {}}\n', b"notes\n", b"\xff\xfe\x00"])
def test_a_file_with_anything_else_is_kept(pull, tmp_path, added):
    pull()
    (rows := tmp_path / "rows.jsonl").write_bytes(before := rows.read_bytes() + added)
    with pytest.raises(BadUsage, match="something that pull did not write"):
        pull()
    assert rows.read_bytes() == before


@pytest.mark.parametrize("status", [401, 429])
def test_a_failure_on_a_later_page_keeps_the_earlier_rows(pull, server, tmp_path, status):
    pull()
    before, pages = (tmp_path / "rows.jsonl").read_bytes(), itertools.count()
    for number in range(100):
        server.add_example(server.dataset, {"q": number}, {})

    def refuse(method, path):
        if path == "/examples" and next(pages):
            raise Refusal(status, f"not with {KEY}")

    server.before = refuse
    with pytest.raises(BadUsage, match=rf"unchanged.\n127.0.0.1:\d+ answered {status}: .*not with \*\*\*"):
        pull()
    assert (tmp_path / "rows.jsonl").read_bytes() == before


def test_rows_that_could_not_be_used_are_refused(pull, server, monkeypatch):
    server.add_dataset("Empty")
    with pytest.raises(BadUsage, match="It has no examples"):
        pull("Empty")
    monkeypatch.setattr(pulling, "MAX_TESTS", 1)
    with pytest.raises(BadUsage, match="past the limits"):
        pull()


def test_an_address_without_its_scheme(pull, monkeypatch):
    monkeypatch.setenv("LANGSMITH_ENDPOINT", "127.0.0.1")
    with pytest.raises(BadUsage, match="which is no address"):
        pull()
