"""Experiments, against the stand-in that tests/support/langsmith_server.py describes."""

import itertools
import signal
import sys
import threading

import pytest

from specrunner.langsmith.pull import pull
from tests.support.langsmith_server import JANUARY, Refusal

ROWS = """
    agent: AGENTS/traced.py:chain
    tests:
      - {name: shouts, cases: rows.jsonl, input: "{{ inputs.q }}", expect: {answer: "{{ outputs.a }}"}}
    """


@pytest.fixture
def pulled(project, server, monkeypatch):
    def pulled(**answers):
        dataset = server.add_dataset("Words")
        ids = {question: server.add_example(dataset, {"q": question}, {"a": a}) for question, a in answers.items()}
        monkeypatch.chdir(project.write(".env", "").parent)
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        pull("Words", "rows.jsonl", (), "latest")
        server.requests.clear()
        return ids

    return pulled


def by_name(server):
    return {each["name"].partition("::")[2].rpartition(" ")[0]: each for each in server.projects.values()}


def test_each_check_of_each_row_gets_a_score(project, server, pulled):
    ids, count = pulled(hi="HI", ho="NO", crash="CRASH"), itertools.count()
    project.write("plain.py", "def agent(text):\n    return text.upper()\n")
    project.write(
        "a.yaml",
        """
        agent: AGENTS/traced.py:chain
        expect: {seconds: {max: 60}}
        tests:
          - name: shouts
            cases: rows.jsonl
            turns: [{input: "{{ inputs.q }}", expect: {answer: {contains: "{{ outputs.a }}"}}}, {input: bye}]
            expect: {answer: {contains: BYE}}
            env: {SHOP_API_TOKEN: tok-91ab77c3d2e5}
          - name: plain
            agent: plain.py:agent
            cases: rows.jsonl
            matrix: {mark: ["", "!"]}
            repeat: 2
            input: "{{ inputs.q }}{{ mark }}"
            expect: {answer: {equals: "{{ outputs.a }}"}}
          - {name: later, skip: Not yet, cases: rows.jsonl, input: "{{ inputs.q }}"}
          - {name: no row, input: hi}
        """,
    )

    def limit(method, path):
        if next(count) % 5 == 0:
            raise Refusal(429)

    server.before = limit
    run = project.run("a.yaml", "--langsmith", env=server.env)
    assert run.code == 1
    experiments = by_name(server)
    assert experiments.keys() == {"shouts", "plain [mark=]", "plain [mark=!]"}, run.out
    shouts = experiments["shouts"]
    assert shouts["extra"]["metadata"]["dataset_version"] == JANUARY
    assert f"{shouts['name']}: 3 of 3 tests sent." in run.out
    assert f"/datasets/{shouts['reference_dataset_id']}/compare?selectedSessions={shouts['id']}\n" in run.out
    assert "No experiment for later: 0 of 3 tests sent." in run.out
    assert "Sent the traces of 1 test." in run.out and "NOT SENT" not in run.out

    hi, ho, crash = sorted(server.roots(shouts), key=lambda each: [*ids.values()].index(each["reference_example_id"]))
    assert hi["scores"] == {"passed": 1, "answer": 1, "seconds": 1, "turn 1 answer": 1}
    assert ho["scores"] == {"passed": 0, "answer": 1, "seconds": 1, "turn 1 answer": 0}
    assert crash["scores"] == dict.fromkeys(hi["scores"], 0)
    assert (hi["inputs"], hi["outputs"]) == ({"q": "hi"}, {"answer": "BYE ***"})
    assert sorted(each["name"] for each in hi["below"]) == ["inner", "inner", "outer", "outer"]
    assert "HO ***" in ho["comments"]["turn 1 answer"] and "out of order" in crash["error"]
    assert not any(b"tok-91ab" in body for _, _, body, _ in server.requests)
    for name, right in (("plain [mark=]", ["crash", "crash", "hi", "hi"]), ("plain [mark=!]", [])):
        assert len(roots := server.roots(experiments[name])) == 6
        assert sorted(each["inputs"]["q"] for each in roots if each["scores"]["answer"]) == right


def test_shards_share_a_named_experiment_and_hidden_texts_stay_hidden(project, server, pulled):
    ids = pulled(apple="APPLE", pear="NO", plum="PLUM")
    project.write("a.yaml", ROWS)
    env = server.env | {"LANGSMITH_EXPERIMENT": "build-7", "LANGSMITH_HIDE_INPUTS": "true"}
    for shard in ("1/2", "2/2"):
        project.run("a.yaml", "--langsmith", "--shard", shard, env=env | {"LANGSMITH_HIDE_OUTPUTS": "true"})
    (experiment,) = server.projects.values()
    assert experiment["name"] == "build-7 a.yaml::shouts"
    assert sorted(each["reference_example_id"] for each in server.roots(experiment)) == sorted(ids.values())
    assert not any(b"pear" in body.lower() for _, _, body, _ in server.requests)


def test_a_dataset_that_is_gone_loses_no_result(project, server, pulled):
    pulled(hi="HI", ho="HO")
    project.write("a.yaml", ROWS)
    assert project.run("a.yaml", env=server.env).code == 0
    assert not server.requests

    server.datasets.clear()
    run = project.run("a.yaml", "--langsmith", env=server.env)
    assert (run.code, list(run.statuses.values())) == (0, ["passed", "passed"])
    assert "NOT SENT, or sent only in part: 2 tests.\n  This workspace has no dataset Words." in run.out


@pytest.mark.skipif(sys.platform == "win32", reason="It sends a signal.")
def test_a_stopped_run_sends_what_it_has_and_says_that_it_is_a_part(project, server, pulled):
    pulled(hi="HI", hang="HANG")
    project.write("a.yaml", ROWS)
    has_a_score = threading.Event()
    server.before = lambda method, path: path == "/feedback" and has_a_score.set()
    with project.start("a.yaml", "--langsmith", "-j", 1, env=server.env) as process:
        assert has_a_score.wait(120)
        process.send_signal(signal.SIGINT)
        run = project.finish(process)
    assert (run.code, list(run.statuses.values())) == (130, ["passed", "skipped"])
    assert "1 of 2 tests sent." in run.out
    (experiment,) = server.projects.values()
    assert experiment["description"].startswith("Incomplete: it lacks 1 test.")
    assert [each["scores"] for each in server.roots(experiment)] == [{"passed": 1, "answer": 1}]
