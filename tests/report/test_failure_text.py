"""All that the terminal shows for a failure of each kind in failures/, beside the text in __snapshots__/.

After a change of wording, run `pytest tests/report/test_failure_text.py --snapshot-update` and read the diff.
"""

import re
import shutil
from pathlib import Path

import pytest
import yaml

from specrunner.checks import CHECKS
from tests.support.model_server import plain_reply
from tests.support.serving import KEYS, served

FAILURES = Path(__file__).with_name("failures")
TESTS = [
    f"{file}::{test['name']}"
    for file in ("checks.yaml", "faults.yaml", "real_models.yaml")
    for test in yaml.safe_load((FAILURES / file).read_bytes())["tests"]
]
TITLES = [*TESTS, "gate.yaml::gate [wrong]", "gate.yaml::gate (pass rate)", "invalid_key.yaml", "invalid_yaml.yaml"]
# What differs from one run to the next.
VARYING = {
    r"127\.0\.0\.1:\d+": "127.0.0.1:PORT",
    r"(?<= in )[\d.]+(?= s$)": "TIME",
    r"(?<=seconds is )[\d.e-]+": "TIME",
    r"(?<=1,000\.0\n  actual    )[\d.e-]+": "TIME",
}


def reply(call):
    if call.model == "judge":
        return {"criterion_1": {"reason": "No temperature is given", "met": False}}
    return plain_reply(call)


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """The output of one run, cut into the part under each title, the progress line and the summary."""
    folder = tmp_path_factory.mktemp("failures")
    shutil.copytree(FAILURES, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    with served(folder, reply) as (project, _):
        project.run("real_models.yaml", "--record", env=KEYS | {"WORD": "hello"})
        run = project.run(".", env={"WORD": "goodbye"})
    assert run.code == 2, run.out
    text = run.out
    for pattern, stand_in in VARYING.items():
        text = re.sub(pattern, stand_in, text, flags=re.MULTILINE)
    progress, *parts = re.split(r"\n\n(?=\S)", text.strip())
    # The marks come as tests end, in no fixed order.
    progress = re.sub(r"^\S+", lambda marks: "".join(sorted(marks[0])), progress)
    titled = {title[1]: part for part in parts if (title := re.match(r"(?:FAILED|ERROR|INVALID) (.*)", part))}
    return titled, "\n\n".join([progress, *(part for part in parts if part not in titled.values())])


@pytest.mark.parametrize("title", TITLES, ids=lambda title: title.replace(".yaml", "").replace("::", ": "))
def test_failure(shown, snapshot, title):
    failures, _ = shown

    assert failures[title] == snapshot


def test_what_stands_around_the_failures(shown, snapshot):
    failures, rest = shown

    assert sorted(failures) == sorted(TITLES)
    assert rest == snapshot


def test_each_check_has_a_stored_failure():
    assert set(CHECKS) - {title.partition("::")[2] for title in TESTS} == set()
