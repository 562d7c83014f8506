"""`snapshot: true` and --update, through the command line."""

import shutil

import pytest

AGENT = '''
import datetime, os, random, tempfile, time, uuid
import httpx
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI

PROMPT = """You are a travel agent for a large company.
Never guess a price or a date.
The customer is {who}.
Today is {day:%A %Y-%m-%d %H:%M:%S %z}.
"""

@tool
def book(city: str) -> str:
    """Book a trip."""
    body = {"city": city, "id": str(uuid.uuid4()), "at": time.time(), "class": "economy"}
    httpx.post("https://api.example.test/book", json=body, params={"key": os.environ["TRIP_API_KEY"]})
    with tempfile.TemporaryDirectory() as folder:
        return f"Booked, code {random.randint(100000, 999999)}, in {os.path.abspath('out')} and {folder} \\r"

def agent(text):
    prompt = PROMPT.format(who=text, day=datetime.datetime.now().astimezone())
    graph = create_agent(ChatOpenAI(model="gpt-4o", temperature=0), [book], system_prompt=prompt)
    return graph.invoke({"messages": [("user", text)]})["messages"][-1].content
'''
SPEC = """
agent: agent.py:agent
env: {TRIP_API_KEY: tk-0123456789abcdefghij}
http_mocks: [{url: "*", json: {}}]
expect: {snapshot: true}
tests:
  - name: Books
    matrix: {who: [Kim, Lee, Park]}
    input: "{{ who }}"
    responses: [{tool_calls: [{name: book, args: {city: Seoul}}]}, Done.]
"""


@pytest.fixture(scope="module")
def first(shared_project):
    shared_project.write("specs/agent.py", AGENT)
    shared_project.write("specs/a.yaml", SPEC)
    missing, written = shared_project.run("specs"), shared_project.run("--update")
    assert (missing.code, missing.out.count("this test has none yet"), written.code) == (1, 1, 0), written.out
    assert "wrote 3 snapshots" in written.out
    return shared_project.folder / "specs"


@pytest.fixture
def specs(first, project):
    """In another folder, as on another machine."""
    return shutil.copytree(first, project.folder / "specs", ignore=shutil.ignore_patterns("__pycache__"))


def stored(specs):
    return {path.name: path.read_text(encoding="utf-8") for path in (specs / "_snapshots").glob("*")}


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_it_holds_elsewhere_and_has_no_secret(project, specs):
    before = stored(specs)
    for path in (specs / "_snapshots").iterdir():
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))

    assert project.run("-j1", env={"TZ": "Asia/Seoul"}).code == 0
    assert "0123456789" not in "".join(before.values())
    assert "".join(before.values()).count("Never guess a price") == 1


def test_it_runs_at_the_stored_time(project, specs):
    now = stored(specs)["_shared.txt"].partition("now: ")[2][:10]
    edit(specs / "_snapshots/_shared.txt", f"now: {now}", "now: 2031-05-06")

    assert "+ Today is Tuesday 2031-05-06 12:00<seconds> +0000." in project.run("specs").out


@pytest.mark.parametrize(
    ("old", "new", "cause", "lines"),
    [
        ("Never guess", "Guess", "the system prompt of model call 1 has changed", 1),
        ("temperature=0", "temperature=1", "the settings of model call 1 have changed", 1),
        ("Book a trip.", "Reserve a trip.", "the tool book of model call 1 has changed", 1),
        ("economy", "first", "the body of request 1 has changed", 3),
    ],
)
def test_a_change_is_shown_once_and_is_a_small_diff(project, specs, old, new, cause, lines):
    before = "".join(stored(specs)[name] for name in ("_shared.txt", "a.txt")).splitlines()
    edit(specs / "agent.py", old, new)

    run = project.run("specs")

    assert (set(run.statuses.values()), run.out.count(cause)) == ({"failed"}, 1), run.out
    assert "The same goes for 2 more" in run.out
    assert project.run("--update").code == 0
    after = "".join(stored(specs)[name] for name in ("_shared.txt", "a.txt")).splitlines()
    assert sum(a != b for a, b in zip(before, after, strict=True)) <= lines


def test_an_added_call_is_the_headline(project, specs):
    edit(
        specs / "agent.py", "    prompt =", '    ChatOpenAI().bind_tools([book]).invoke("Is this safe?")\n    prompt ='
    )

    text = project.run("-k", "Kim").cases["Books [who=Kim]"].text

    assert text.startswith("snapshot: model call 1 is new"), text
    assert "Is this safe?" in text


def test_update_leaves_a_test_that_fails_otherwise_or_differs_on_each_run(project, specs):
    before = stored(specs)
    edit(specs / "agent.py", "who=text", "who=text + str(time.perf_counter_ns() % 10**9)")
    edit(specs / "a.yaml", "    input:", "    expect: {sent: {system: {not_contains: Kim}}}\n    input:")

    run = project.run("--update")

    assert (set(run.statuses.values()), stored(specs)) == ({"failed"}, before)
    assert "from one run to the next" in run.cases["Books [who=Lee]"].text


def test_unused_snapshots_go_only_after_a_whole_run(project, specs):
    edit(specs / "a.yaml", "Kim, Lee, Park", "Kim, Lee")
    shutil.copy(specs / "_snapshots/a.txt", specs / "_snapshots/gone.txt")

    project.run("--update", "-k", "Kim")
    assert ("Park" in stored(specs)["a.txt"], "gone.txt" in stored(specs)) == (True, True)
    assert "removed 4 snapshots" in project.run("--update").out
    assert ("Park" in stored(specs)["a.txt"], "gone.txt" in stored(specs)) == (False, False)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("# Books [who=Lee]", "<<<<<<< HEAD", "a conflict that git has marked"),
        ("snapshot 1", "snapshot 2", "from a newer specrunner"),
        ("@ settings", "@ lost", "has no text named lost"),
    ],
)
def test_a_damaged_file_is_an_error_and_is_not_replaced(project, specs, old, new, said):
    edit(specs / "_snapshots/a.txt", old, new)
    before = stored(specs)

    run = project.run("--update")

    assert (set(run.statuses.values()), stored(specs)) == ({"error"}, before)
    assert said in run.out
    assert "a.txt:" in run.out


def test_mutate_counts_a_snapshot(project, specs):
    assert "100%" in project.run("mutate").out


def test_a_number_that_a_random_value_equals_by_chance_is_no_change(project):
    project.write(
        "agent.py",
        """
        import os, random

        def agent(text):
            random.randint(*[int(os.environ.get("DRAWN", 1111))] * 2)
            return f"Ticket {random.randint(1000, 1999)} costs 4500."
        """,
    )
    project.write("a.yaml", "agent: agent.py:agent\ntests: [{name: a, input: Hi, expect: {snapshot: true}}]")

    assert project.run("a.yaml", "--update").code == 0
    assert project.run("a.yaml", env={"DRAWN": "4500"}).code == 0
    assert "Ticket <id 1> costs 4500." in (project.folder / "_snapshots" / "a.txt").read_text()
